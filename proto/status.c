#include "proto/status.h"

#include <errno.h>

#include "common/macros.h"

static const int errno_of_code[] = {
    [TRIGA__ERROR__CODE__INTERNAL] = EIO,     [TRIGA__ERROR__CODE__INVALID] = EINVAL,
    [TRIGA__ERROR__CODE__NOT_FOUND] = ENOENT, [TRIGA__ERROR__CODE__DENIED] = EACCES,
    [TRIGA__ERROR__CODE__CONFLICT] = EEXIST,  [TRIGA__ERROR__CODE__NO_SPACE] = ENOSPC,
    [TRIGA__ERROR__CODE__VERSION] = EPROTO,
};

const char *status_state_name(Triga__State state)
{
    static const char *const names[] = {"queued", "running", "done", "failed", "cancelled"};
    return (size_t)state < TG_COUNT(names) ? names[state] : "unknown";
}

const char *status_kind_name(Triga__JobSpec__Kind kind)
{
    static const char *const names[] = {"command", "infer", "train"};
    return (size_t)kind < TG_COUNT(names) ? names[kind] : "unknown";
}

bool status_has_ended(Triga__State state)
{
    return state != TRIGA__STATE__QUEUED && state != TRIGA__STATE__RUNNING;
}

Triga__Error__Code status_code_of(const struct tg_error *err)
{
    for (size_t code = 0; code < TG_COUNT(errno_of_code); code++)
        if (errno_of_code[code] == err->code)
            return (Triga__Error__Code)code;
    return TRIGA__ERROR__CODE__INTERNAL;
}

void status_to_error(const Triga__Error *error, struct tg_error *err)
{
    bool known = (size_t)error->code < TG_COUNT(errno_of_code);
    tg_error_set(err, known ? errno_of_code[error->code] : EIO, "%s", error->message);
}
