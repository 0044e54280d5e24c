/* replies.h - the first reply to each changing request, for its repeats. */
#pragma once

#include "db/sql.h"

struct store_reply {
    uint32_t uid;
    struct sql_blob key;
    double at;
    struct sql_blob reply;
};

/* Replies are kept for at least a week. Finding one takes `uid` and `key`, and fills `reply`. */
void store_add_reply(struct sql *db, const struct store_reply *reply);
bool store_find_reply(struct sql *db, struct store_reply *reply, struct tg_arena *arena);
