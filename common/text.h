/* text.h - users' bytes, made safe to show. Each result is the caller's to free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For terminals and log lines: control characters and bytes that are not UTF-8 become \xNN. */
char *tg_text_printable(const char *text);

/* For JSON: bytes that are not UTF-8 become \xNN; control characters are left to the encoder. */
char *tg_text_utf8(const char *text);

bool tg_text_starts_with(const char *text, const char *prefix);
bool tg_text_ends_with(const char *text, const char *suffix);

/* The index of the name that takes the fewest letters to add, drop or change to make the word.
 * There must be a name. Only the first 63 bytes of each count, and not their case. */
size_t tg_text_nearest(const char *word, const char *const *names, size_t count);

/* The first name that starts with the word, or else the nearest if a slip or two would explain the
 * difference; otherwise NULL. */
const char *tg_text_meant(const char *word, const char *const *names, size_t count);
