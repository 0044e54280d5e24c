#include "daemon/server/access/gate.h"

#include <string.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/log.h"

static int start(struct gate *gate, struct switchboard *board, struct sql *db, struct tg_error *err)
{
    struct authority *authority = &gate->authority;
    if (authority_open(authority, db, &gate->arena, err) < 0 ||
        switchboard_listen_tls(board, &gate->address, authority->daemon_chain,
                               authority->daemon_key, err) < 0)
        return -1;
    tg_log_info("listening on %s, with the authority %s", tcp_text(&gate->address).text,
                authority->fingerprint.hex);

    /* Only a convenience, so a full disk must not keep the daemon from starting. */
    struct tg_error why;
    if (tg_replace_file(GATE_CERTIFICATE_NAME, authority->certificate,
                        strlen(authority->certificate), 0644, &why) < 0)
        tg_log_warning("%s", why.message);
    return 0;
}

struct gate *gate_open(struct tcp_address address, struct switchboard *board, struct sql *db,
                       struct tg_error *err)
{
    struct gate *gate = TG_NEW(struct gate);
    gate->address = address;
    if (start(gate, board, db, err) < 0) {
        gate_destroy(gate);
        return NULL;
    }
    if (strcmp(address.host, "0.0.0.0") == 0 || strcmp(address.host, "::") == 0)
        gethostname(gate->address.host, sizeof gate->address.host - 1);
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (gate)
        tg_arena_fini(&gate->arena);
    free(gate);
}
