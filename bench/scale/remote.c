#include "bench/scale/remote.h"

#include <stdio.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "proto/address.h"
#include "proto/client.h"
#include "proto/credentials.h"
#include "proto/secret.h"

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "%s\n", why);
    _exit(1);
}

void remote_lost(void *context TG_UNUSED, const struct tg_error *why)
{
    give_up(why->message);
}

void remote_check(const Triga__Reply *reply)
{
    if (reply->body_case == TRIGA__REPLY__BODY_ERROR)
        give_up(reply->error->message);
}

static const Triga__Reply *ask(struct client *client, Triga__Request *request,
                               struct tg_arena *arena)
{
    struct tg_error err;
    const Triga__Reply *reply = client_call(client, request, arena, &err);
    if (!reply)
        give_up(err.message);
    return reply;
}

static const Triga__Invitation *invite(struct client *client, enum remote_role role,
                                       const char *name, struct tg_arena *arena)
{
    Triga__Invite wanted = TRIGA__INVITE__INIT;
    wanted.role = role == REMOTE_NODE ? TRIGA__TOKEN__ROLE__NODE : TRIGA__TOKEN__ROLE__USER;
    wanted.user = role == REMOTE_NODE ? "" : (char *)name;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_INVITE;
    request.invite = &wanted;
    return ask(client, &request, arena)->invitation;
}

static struct credentials enrol(const char *folder, enum remote_role role, const char *name)
{
    struct tg_arena arena = {0};
    struct client *client =
        client_create(tg_arena_format(&arena, "%s/" ADDRESS_SOCKET_NAME, folder));
    const Triga__Invitation *invitation = invite(client, role, name, &arena);

    struct credentials credentials = {.token = secret_create()};
    struct tg_digest token_digest = secret_digest(credentials.token.hex);
    Triga__Redeem redeem = TRIGA__REDEEM__INIT;
    redeem.secret = invitation->secret;
    redeem.token_digest = token_digest.hex;
    redeem.node = role == REMOTE_NODE ? (char *)name : "";
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_REDEEM;
    request.redeem = &redeem;
    const char *authority = ask(client, &request, &arena)->redeemed->authority;

    snprintf(credentials.server, sizeof credentials.server, TCP_SCHEME "%s", invitation->address);
    snprintf(credentials.name, sizeof credentials.name, "%s", name);
    snprintf(credentials.fingerprint.hex, sizeof credentials.fingerprint.hex, "%s",
             invitation->fingerprint);
    snprintf(credentials.authority, sizeof credentials.authority, "%s", authority);
    client_destroy(client);
    tg_arena_fini(&arena);
    return credentials;
}

/* A link reads the chosen file as it dials, so the next party may overwrite it. */
struct link *remote_dial(struct link_hub *hub, const char *folder, enum remote_role role,
                         const char *name, const struct link_handlers *handlers, void *context)
{
    static char *path;
    if (!path)
        path = tg_format("%s/credentials-%d", folder, (int)getpid());
    credentials_choose(path);

    struct tg_error err;
    struct credentials credentials = enrol(folder, role, name);
    if (credentials_save(path, &credentials, &err) < 0)
        give_up(err.message);
    struct link *link = link_dial(hub, credentials.server, handlers, context, &err);
    if (!link)
        give_up(err.message);
    return link;
}

struct link *remote_dial_socket(struct link_hub *hub, const char *folder,
                                const struct link_handlers *handlers, void *context)
{
    struct tg_error err;
    char *address = tg_format("%s/" ADDRESS_SOCKET_NAME, folder);
    struct link *link = link_dial(hub, address, handlers, context, &err);
    free(address);
    if (!link)
        give_up(err.message);
    return link;
}
