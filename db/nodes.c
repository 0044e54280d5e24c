#include "db/nodes.h"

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
