#include "db/access.h"

static const struct sql_field authority_fields[] = {
    SQL_FIELD(struct store_authority, certificate),
    SQL_FIELD(struct store_authority, private_key),
    {0},
};

void store_add_authority(struct sql *db, const struct store_authority *authority)
{
    sql_write(db, "INSERT INTO authority VALUES (:certificate, :private_key)", authority_fields,
              authority);
}

bool store_find_authority(struct sql *db, struct store_authority *authority, struct tg_arena *arena)
{
    return sql_first(sql_query(db, "SELECT * FROM authority", authority_fields, NULL), authority,
                     arena);
}

static const struct sql_field user_fields[] = {
    SQL_FIELD(struct store_user, uid),
    SQL_FIELD(struct store_user, name),
    {0},
};

void store_add_user(struct sql *db, const struct store_user *user)
{
    sql_write(db, "INSERT INTO users VALUES (:uid, :name)", user_fields, user);
}

struct sql_rows *store_users(struct sql *db)
{
    return sql_query(db, "SELECT * FROM users", user_fields, NULL);
}

#define FIELD(member) SQL_FIELD(struct store_token, member)
static const struct sql_field token_fields[] = {
    FIELD(id),      FIELD(digest),     FIELD(invitation), FIELD(role),  FIELD(name),
    FIELD(lasts_s), FIELD(created_at), FIELD(expires_at), FIELD(ended), {0},
};

void store_add_token(struct sql *db, struct store_token *token)
{
    sql_write(db,
              "INSERT INTO tokens (digest, invitation, role, name, lasts_s, created_at, expires_at)"
              " VALUES (:digest, :invitation, :role, :name, :lasts_s, :created_at, :expires_at)",
              token_fields, token);
    struct store_token added = {0};
    sql_first(sql_query(db, "SELECT last_insert_rowid() AS id", token_fields, NULL), &added, NULL);
    token->id = added.id;
}

void store_end_token(struct sql *db, uint64_t id, const char *how)
{
    sql_write(db, "UPDATE tokens SET ended = :ended WHERE id = :id", token_fields,
              &(struct store_token){.id = id, .ended = how});
}

bool store_find_token(struct sql *db, struct store_token *token, struct tg_arena *arena)
{
    const char *query = token->id ? "SELECT * FROM tokens WHERE id = :id"
                                  : "SELECT * FROM tokens WHERE digest = :digest";
    return sql_first(sql_query(db, query, token_fields, token), token, arena);
}

bool store_find_node_token(struct sql *db, const char *name, struct store_token *token,
                           struct tg_arena *arena)
{
    return sql_first(sql_query(db,
                               "SELECT * FROM tokens WHERE name = :name AND role = 'node'"
                               " AND invitation != 0 ORDER BY id DESC",
                               token_fields, &(struct store_token){.name = name}),
                     token, arena);
}

bool store_has_invited(struct sql *db, const char *name)
{
    struct store_token token = {.name = name};
    return sql_first(sql_query(db, "SELECT id FROM tokens WHERE name = :name AND role != 'node'",
                               token_fields, &token),
                     &token, NULL);
}

struct sql_rows *store_tokens(struct sql *db, uint64_t after)
{
    return sql_query(db, "SELECT * FROM tokens WHERE id > :id ORDER BY id", token_fields,
                     &(struct store_token){.id = after});
}

void store_name_invitation(struct sql *db, uint64_t id, const char *node)
{
    sql_write(db, "UPDATE tokens SET name = :name WHERE id = :id", token_fields,
              &(struct store_token){.id = id, .name = node});
}

struct sql_rows *store_named_node_invitations(struct sql *db)
{
    return sql_query(db,
                     "SELECT * FROM tokens WHERE name > '' AND role = 'node' AND invitation = 0",
                     token_fields, NULL);
}

void store_delete_invitation(struct sql *db, uint64_t id)
{
    sql_write(db, "DELETE FROM tokens WHERE id = :id OR invitation = :id", token_fields,
              &(struct store_token){.id = id});
}
