/* status.h - the protocol's enumerations as the rest of triga knows them. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "proto/triga.pb-c.h"

const char *status_state_name(Triga__State state);       /* "queued" */
const char *status_kind_name(Triga__JobSpec__Kind kind); /* "command" */
bool status_has_ended(Triga__State state);

/* INVALID is EINVAL, NOT_FOUND ENOENT, DENIED EACCES, CONFLICT EEXIST, NO_SPACE ENOSPC and
 * VERSION EPROTO. Anything else is INTERNAL and EIO. */
Triga__Error__Code status_code_of(const struct tg_error *err);
void status_to_error(const Triga__Error *error, struct tg_error *err);
