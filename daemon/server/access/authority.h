/* authority.h - the cluster's certificate authority, which signs only the daemon's certificate.
 *
 * It is made on first use and kept in triga.db, so a backup has it. The daemon's own key is new at
 * each start and never stored. Both certificates are valid from 1970 to 9999, so that no peer's
 * clock matters: what expires is tokens, and the daemon judges those. */
#pragma once

#include "common/digest.h"
#include "db/sql.h"

struct authority {
    const char *certificate; /* PEM, as are the next two */
    const char *daemon_chain;
    const char *daemon_key;
    struct tg_digest fingerprint;
};

/* Commits a new authority if there is none. The strings are in the arena. */
int authority_open(struct authority *authority, struct sql *db, struct tg_arena *arena,
                   struct tg_error *err);
