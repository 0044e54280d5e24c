/* error.h - the one error type.
 *
 * A call that can fail returns -1 or NULL and fills a struct tg_error. The message is written for
 * the user: it names the thing that failed, the cause and, where there is one, the fix. Bad input
 * is an error with the code EINVAL; a broken invariant is an assertion. */
#pragma once

#define TG_PRINTF(string, first) __attribute__((format(printf, string, first)))

struct tg_error {
    int code; /* an errno value, for callers */
    char message[1024];
};

void tg_error_set(struct tg_error *err, int code, const char *format, ...) TG_PRINTF(3, 4);

/* Takes the code from errno and appends its description: "cannot open a: Permission denied". */
void tg_error_set_errno(struct tg_error *err, const char *format, ...) TG_PRINTF(2, 3);

/* Says where it happened: "bad size" becomes "line 3: bad size". */
void tg_error_prefix(struct tg_error *err, const char *format, ...) TG_PRINTF(2, 3);

/* The same three as expressions worth -1, for `return tg_fail(...)`. They are macros so that the
 * compiler and the analyser can see the value. */
#define tg_fail(...) (tg_error_set(__VA_ARGS__), -1)
#define tg_fail_errno(...) (tg_error_set_errno(__VA_ARGS__), -1)
#define tg_fail_within(...) (tg_error_prefix(__VA_ARGS__), -1)
