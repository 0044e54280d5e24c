/* credentials.h - what a node or a user keeps after redeeming an invitation: a small text file that
 * only its owner can read. It ends with the authority's certificate, so it also serves as the
 * --cacert of stock tools. */
#pragma once

#include "common/digest.h"
#include "proto/tcp.h"

struct credentials {
    char server[sizeof TCP_SCHEME + sizeof(struct tcp_text)];
    char name[96]; /* of the node or the user */
    struct tg_digest token;
    struct tg_digest fingerprint;
    char authority[2048]; /* PEM */
};

/* Fails with ENOENT if there is no such file, and EINVAL if it is damaged. */
int credentials_load(const char *path, struct credentials *credentials, struct tg_error *err);
int credentials_save(const char *path, const struct credentials *credentials, struct tg_error *err);

/* A process speaks for one party. It names that party's file before it starts any thread that
 * dials, and each connection over TLS reads it afresh. The path is borrowed for good. */
void credentials_choose(const char *path);
int credentials_load_chosen(struct credentials *credentials, struct tg_error *err);
