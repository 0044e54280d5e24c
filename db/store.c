#include "db/store.h"

#include "common/embed.h"
#include "common/macros.h"

TG_EMBED_TEXT(store_schema_1, "db/schema/triga-1.sql");

static const char *const migrations[] = {store_schema_1};
static const struct sql_schema schema = {0x54524741 /* TRGA */, migrations, TG_COUNT(migrations)};

struct sql *store_open(const char *path, struct tg_error *err)
{
    struct sql *db = sql_open(path, &schema, 0600, err);
    if (db)
        sql_script(db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192");
    return db;
}

struct sql *store_open_to_read(const char *path, struct tg_error *err)
{
    return sql_open_to_read(path, &schema, err);
}

static const struct sql_field marks_fields[] = {
    SQL_FIELD(struct store_marks, clock),
    SQL_FIELD(struct store_marks, last_job),
    SQL_FIELD(struct store_marks, last_attempt),
    {0},
};

struct store_marks store_read_marks(struct sql *db)
{
    struct store_marks marks = {0};
    sql_first(sql_query(db,
                        "SELECT clock, last_job, (SELECT max(id) FROM attempts) AS last_attempt"
                        " FROM cluster",
                        marks_fields, NULL),
              &marks, NULL);
    return marks;
}

int store_commit(struct sql *db, const struct store_marks *marks, struct tg_error *err)
{
    if (sql_has_changes(db))
        sql_write(db,
                  "UPDATE cluster SET clock = :clock, last_job = :last_job,"
                  "  leapt_at = iif(clock > 0 AND :clock - clock > 86400, :clock, leapt_at)",
                  marks_fields, marks);
    return sql_commit(db, err);
}

static const struct sql_field node_fields[] = {
    SQL_FIELD(struct store_node, id),      SQL_FIELD(struct store_node, name),
    SQL_FIELD(struct store_node, uid),     SQL_FIELD(struct store_node, epoch),
    SQL_FIELD(struct store_node, lost),    SQL_FIELD(struct store_node, ends_at),
    SQL_FIELD(struct store_node, info),    SQL_FIELD(struct store_node, drained),
    SQL_FIELD(struct store_node, removed), {0},
};

void store_put_node(struct sql *db, const struct store_node *node)
{
    sql_write(db,
              "REPLACE INTO nodes (id, name, uid, epoch, lost, ends_at, info, drained)"
              " VALUES (:id, :name, :uid, :epoch, :lost, :ends_at, :info, :drained)",
              node_fields, node);
}

void store_lose_node(struct sql *db, uint32_t id)
{
    sql_write(db, "UPDATE nodes SET lost = 1 WHERE id = :id", node_fields,
              &(struct store_node){.id = id});
}

void store_drain_node(struct sql *db, uint32_t id, const char *reason)
{
    sql_write(db, "UPDATE nodes SET drained = :drained WHERE id = :id", node_fields,
              &(struct store_node){.id = id, .drained = reason});
}

void store_remove_node(struct sql *db, uint32_t id)
{
    sql_write(db, "UPDATE nodes SET removed = 1, drained = NULL, info = x'' WHERE id = :id",
              node_fields, &(struct store_node){.id = id});
}

void store_readmit_node(struct sql *db, uint32_t id)
{
    sql_write(db, "UPDATE nodes SET epoch = '' WHERE id = :id", node_fields,
              &(struct store_node){.id = id});
}

struct sql_rows *store_nodes(struct sql *db)
{
    return sql_query(db, "SELECT * FROM nodes WHERE NOT removed ORDER BY id", node_fields, NULL);
}

bool store_find_node(struct sql *db, const char *name, struct store_node *node,
                     struct tg_arena *arena)
{
    *node = (struct store_node){.name = name};
    return sql_first(sql_query(db, "SELECT * FROM nodes WHERE name = :name", node_fields, node),
                     node, arena);
}

uint32_t store_node_id(struct sql *db, const char *name)
{
    struct store_node node = {.name = name};
    sql_first(sql_query(db,
                        "SELECT coalesce((SELECT id FROM nodes WHERE name = :name),"
                        " (SELECT max(id) + 1 FROM nodes), 1) AS id",
                        node_fields, &node),
              &node, NULL);
    return node.id;
}

const char *store_node_name(struct sql *db, uint32_t id, struct tg_arena *arena)
{
    struct store_node node = {.id = id, .name = ""};
    sql_first(sql_query(db, "SELECT name FROM nodes WHERE id = :id", node_fields, &node), &node,
              arena);
    return node.name;
}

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
