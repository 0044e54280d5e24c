/* invitation.h - the line that lets a node or a user in: triga://HOST:PORT/FINGERPRINT/SECRET. */
#pragma once

#include "proto/credentials.h"

struct invitation {
    struct tcp_address address;
    struct tg_digest fingerprint;
    struct tg_digest secret;
};

char *invitation_text(const struct invitation *invitation); /* for the caller to free */

/* Takes the line as it may be pasted: in any case, and with white space anywhere. */
int invitation_parse(const char *text, struct invitation *invitation, struct tg_error *err);

/* The same for a command's argument, where "-" is the first line of standard input. */
int invitation_read(const char *argument, struct invitation *invitation, struct tg_error *err);

/* Trades the invitation for a token, and saves the credentials at `path`. `node` is the name that a
 * node wants, or "" for a user. Blocks. Errors are those of client_call(). */
int invitation_redeem(const struct invitation *invitation, const char *node, const char *path,
                      struct credentials *credentials, struct tg_error *err);
