#include "daemon/server/slurm/passes.h"

#include <math.h>

#include "daemon/server/access/gate.h"
#include "daemon/server/access/party.h"
#include "proto/invitation.h"
#include "proto/secret.h"

static const char unassigned[] = "(slurm)"; /* No node can have this name. */
static const double longest_pending_s = 30 * 86400;

const char *slurm_pass_create(struct scheduler *scheduler, uint64_t *pass, struct tg_arena *arena)
{
    const struct gate *gate = scheduler->gate;
    struct invitation invitation = {gate->address, gate->authority.fingerprint, secret_create()};
    struct tg_digest digest = secret_digest(invitation.secret.hex);
    struct store_token row = {
        .digest = digest.hex,
        .role = role_name(ROLE_NODE),
        .name = unassigned,
        .lasts_s = NAN,
        .created_at = scheduler_now(scheduler),
        .expires_at = scheduler_now(scheduler) + longest_pending_s,
    };
    store_add_token(scheduler->db, &row);
    *pass = row.id;

    char *line = invitation_text(&invitation);
    const char *kept = tg_arena_strdup(arena, line);
    free(line);
    return kept;
}

void slurm_pass_assign(struct scheduler *scheduler, uint64_t pass, const char *node)
{
    store_name_invitation(scheduler->db, pass, node);
}

void slurm_passes_sweep(struct scheduler *scheduler,
                        bool (*is_alive)(const void *context, const char *node),
                        const void *context)
{
    TG_ARRAY(uint64_t) spent = {0};
    struct store_token row;
    struct sql_rows *rows = store_named_node_invitations(scheduler->db);
    while (SQL_NEXT(rows, &row))
        if (!is_alive(context, row.name))
            TG_PUSH(&spent, row.id);
    TG_FOREACH (id, &spent)
        store_delete_invitation(scheduler->db, *id);
    TG_ARRAY_FREE(&spent);
}
