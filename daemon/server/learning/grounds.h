/* grounds.h - why an attempt was started where it was: stored with it, and told in words. */
#pragma once

#include "common/buffer.h"
#include "daemon/core/inspect.h"
#include "db/sql.h"
#include "proto/cost.pb-c.h"

/* A packed Grounds message, in the arena. It is empty if `grounds` is NULL. */
struct sql_blob grounds_pack(const struct core_grounds *grounds, const char *policy,
                             double started_at, struct tg_arena *arena);

/* NULL if there are none. Otherwise they have at least one option, which is the one taken. */
const Triga__Grounds *grounds_unpack(struct sql_blob blob, struct tg_arena *arena);

/* As the core gave it, with the start of the attempt as time 0. It borrows from `option`. */
struct core_why_option grounds_option(const Triga__Grounds__Option *option);

/* Appends a sentence on why the first option won. */
void grounds_explain(const Triga__Grounds *grounds, struct tg_buffer *text);
