/* access.h - the authority, the users and the tokens of triga.db. The schema explains the fields.
 */
#pragma once

#include "db/sql.h"

struct store_authority {
    const char *certificate;
    const char *private_key;
};

void store_add_authority(struct sql *db, const struct store_authority *authority);
bool store_find_authority(struct sql *db, struct store_authority *authority,
                          struct tg_arena *arena);

struct store_user {
    uint32_t uid;
    const char *name;
};

void store_add_user(struct sql *db, const struct store_user *user);
struct sql_rows *store_users(struct sql *db);

struct store_token {
    uint64_t id;
    const char *digest;
    uint64_t invitation;
    const char *role;
    const char *name;
    double lasts_s; /* NAN for no limit, like `expires_at` */
    double created_at;
    double expires_at;
    const char *ended;
};

void store_add_token(struct sql *db, struct store_token *token); /* Sets its id. */
void store_end_token(struct sql *db, uint64_t id, const char *how);

/* By its id or, if that is 0, by its digest. */
bool store_find_token(struct sql *db, struct store_token *token, struct tg_arena *arena);

/* The newest token that was given to a node of this name, valid or not. */
bool store_find_node_token(struct sql *db, const char *name, struct store_token *token,
                           struct tg_arena *arena);

/* Whether an invitation has been made for a user or admin of this name, valid or not. */
bool store_has_invited(struct sql *db, const char *name);

struct sql_rows *store_tokens(struct sql *db, uint64_t after); /* by id */

/* Invitations for one node each, which only Slurm's allocations have. Deleting one deletes the
 * tokens that it was redeemed for. */
void store_name_invitation(struct sql *db, uint64_t id, const char *node);
struct sql_rows *store_named_node_invitations(struct sql *db);
void store_delete_invitation(struct sql *db, uint64_t id);
