#include "db/policies.h"

static const struct sql_field fields[] = {
    SQL_FIELD(struct store_policy, depth),  SQL_FIELD(struct store_policy, name),
    SQL_FIELD(struct store_policy, origin), SQL_FIELD(struct store_policy, file),
    SQL_FIELD(struct store_policy, since),  {0},
};

void store_push_policy(struct sql *db, const struct store_policy *policy)
{
    sql_write(db,
              "INSERT INTO policies (name, origin, file, since)"
              " VALUES (:name, :origin, :file, :since)",
              fields, policy);
}

void store_pop_policy(struct sql *db)
{
    sql_write(db, "DELETE FROM policies WHERE id = (SELECT max(id) FROM policies)", fields, NULL);
}

bool store_find_policy(struct sql *db, uint32_t depth, struct store_policy *policy,
                       struct tg_arena *arena)
{
    *policy = (struct store_policy){.depth = depth};
    return sql_first(sql_query(db,
                               "SELECT name, origin, file, since FROM policies"
                               " ORDER BY id DESC LIMIT 1 OFFSET :depth",
                               fields, policy),
                     policy, arena);
}
