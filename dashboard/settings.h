/* settings.h - what the dashboard shows, where, and to whom. */
#pragma once

#include <sys/socket.h>

#include "common/config.h"

/* The strings are in the arena of the tg_config. */
struct settings {
    const char *database;
    const char *listen;
    struct sockaddr_storage address;
    socklen_t address_size;
    const char *token_file; /* NULL only if the address is on loopback */
    const char *token;      /* set by settings_load_token() */
    bool json;
};

int settings_read(struct settings *settings, struct tg_config *source, struct tg_error *err);

/* Reads the token's file if there is to be one. A missing file is made, with a random token. */
int settings_load_token(struct settings *settings, struct tg_arena *arena, struct tg_error *err);

/* True for a numeric address of this machine's loopback interface, without brackets or a port. */
bool is_loopback(const char *address);
