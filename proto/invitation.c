#include "proto/invitation.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/fs.h"
#include "proto/client.h"
#include "proto/secret.h"

#define SCHEME "triga://"

enum {
    MAX_LINE_BYTES = 1024
};

char *invitation_text(const struct invitation *invitation)
{
    return tg_format(SCHEME "%s/%s/%s", tcp_text(&invitation->address).text,
                     invitation->fingerprint.hex, invitation->secret.hex);
}

/* The error does not quote the text, which may hold a secret. */
int invitation_parse(const char *text, struct invitation *invitation, struct tg_error *err)
{
    char line[MAX_LINE_BYTES] = "";
    for (size_t length = 0; *text && length < sizeof line - 1; text++)
        if (!isspace((unsigned char)*text))
            line[length++] = (char)tolower((unsigned char)*text);

    char address[264];
    int used = 0;
    sscanf(line, SCHEME "%263[^/]/%64[^/]/%64s%n", address, invitation->fingerprint.hex,
           invitation->secret.hex, &used);
    if (used == 0 || line[used] || !tg_digest_is_valid(invitation->fingerprint.hex) ||
        !tg_digest_is_valid(invitation->secret.hex))
        return tg_fail(err, EINVAL,
                       "that is not a whole invitation; copy the line that 'triga invite' printed, "
                       "which starts with " SCHEME);
    return tcp_parse(address, &invitation->address, err);
}

int invitation_read(const char *argument, struct invitation *invitation, struct tg_error *err)
{
    char line[MAX_LINE_BYTES];
    if (strcmp(argument, "-") == 0)
        argument = fgets(line, sizeof line, stdin) ? line : "";
    return invitation_parse(argument, invitation, err);
}

static int ask(const struct invitation *invitation, const char *node,
               struct credentials *credentials, struct tg_error *err)
{
    struct tg_digest token_digest = secret_digest(credentials->token.hex);
    Triga__Redeem redeem = TRIGA__REDEEM__INIT;
    redeem.secret = (char *)invitation->secret.hex;
    redeem.token_digest = token_digest.hex;
    redeem.node = (char *)node;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_REDEEM;
    request.redeem = &redeem;

    struct tg_arena arena = {0};
    struct client *client = client_create(credentials->server);
    client_set_invited(client, invitation->fingerprint.hex);
    const Triga__Reply *reply = client_call(client, &request, &arena, err);
    if (reply) {
        const Triga__Redeemed *redeemed = reply->redeemed;
        snprintf(credentials->name, sizeof credentials->name, "%s", redeemed->name);
        snprintf(credentials->authority, sizeof credentials->authority, "%s", redeemed->authority);
    }
    client_destroy(client);
    tg_arena_fini(&arena);
    return reply ? 0 : -1;
}

/* Tried first, so that an invitation is not spent on a token that has nowhere to go. */
static int check_writable(const char *path, struct tg_error *err)
{
    char *trial = tg_format("%s.trial", path);
    int status = tg_make_parent_folders(path, 0700, err);
    if (status == 0)
        status = tg_replace_file(trial, "\n", 1, 0600, err);
    remove(trial);
    free(trial);
    return status;
}

int invitation_redeem(const struct invitation *invitation, const char *node, const char *path,
                      struct credentials *credentials, struct tg_error *err)
{
    *credentials =
        (struct credentials){.token = secret_create(), .fingerprint = invitation->fingerprint};
    snprintf(credentials->server, sizeof credentials->server, TCP_SCHEME "%s",
             tcp_text(&invitation->address).text);
    if (check_writable(path, err) < 0 || ask(invitation, node, credentials, err) < 0)
        return -1;
    return credentials_save(path, credentials, err);
}
