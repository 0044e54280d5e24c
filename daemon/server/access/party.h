/* party.h - who is at the other end of a connection. docs/security.md has the trust model. */
#pragma once

#include "db/access.h"
#include "policies/shape.h"

enum role {
    ROLE_STRANGER, /* has not been identified, or no longer is */
    ROLE_USER,
    ROLE_ADMIN,
    ROLE_NODE,
};

/* Zeroed, it is a stranger. */
struct party {
    enum role role;
    uint32_t uid;    /* as in users.h; nobody's for a node */
    bool is_trusted; /* to run everybody's jobs */

    /* Only over TLS. */
    uint64_t token;
    double expires_at;           /* 0 or NAN for never */
    char node[SHAPE_NAME_BYTES]; /* the one name that a node may join under */
};

struct party party_of_account(struct sql *db, uint32_t uid);

/* Fails with EACCES unless the token is valid now. */
int party_of_token(struct sql *db, const char *token, double now, struct party *party,
                   struct tg_error *err);

/* "valid", or why not: "used", "expired" or "revoked". */
const char *token_state(const struct store_token *token, double now);
bool token_is_valid(const struct store_token *token, double now);

/* Roles as they are stored. */
const char *role_name(enum role role);
enum role role_named(const char *name);
