#include "db/replies.h"

static const struct sql_field reply_fields[] = {
    SQL_FIELD(struct store_reply, uid),
    SQL_FIELD(struct store_reply, key),
    SQL_FIELD(struct store_reply, at),
    SQL_FIELD(struct store_reply, reply),
    {0},
};

void store_add_reply(struct sql *db, const struct store_reply *reply)
{
    /* Dropping up to two for each one added keeps pace without a sweep. */
    sql_write(db,
              "DELETE FROM replies"
              " WHERE id < (SELECT min(id) FROM replies) + 2 AND at < :at - 7 * 86400",
              reply_fields, reply);
    sql_write(db, "INSERT INTO replies (uid, key, at, reply) VALUES (:uid, :key, :at, :reply)",
              reply_fields, reply);
}

bool store_find_reply(struct sql *db, struct store_reply *reply, struct tg_arena *arena)
{
    return sql_first(sql_query(db, "SELECT reply FROM replies WHERE uid = :uid AND key = :key",
                               reply_fields, reply),
                     reply, arena);
}
