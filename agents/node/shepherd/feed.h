/* feed.h - a program's standard input: a pipe or a terminal, filled with the pieces that come.
 *
 * The shepherd alone counts the bytes, and takes a piece only at the offset that it wants, so no
 * byte is lost or repeated when the agent changes. It holds one piece at a time. */
#pragma once

#include <stdbool.h>

#include "agents/node/shepherd.pb-c.h"
#include "common/buffer.h"

struct feed {
    int read_fd;  /* for the tasks; -1 while there is none */
    int write_fd; /* -1 once the input has ended; a terminal's also gives its output */
    bool is_terminal;
    bool is_framed; /* The stream is of Keys, as a terminal's always is. */
    uint64_t offset;
    struct tg_buffer frames; /* the start of one that is incomplete */
    struct tg_buffer piece;
    size_t written_bytes; /* of `piece` */
    bool ending;
};

#define FEED_CLOSED ((struct feed){.read_fd = -1, .write_fd = -1})

/* A pipe, if the terminal is NULL. */
int feed_open(struct feed *feed, const Triga__Terminal *terminal, struct tg_error *err);
void feed_close(struct feed *feed);

bool feed_wants_more(const struct feed *feed);
void feed_take(struct feed *feed, const Triga__ShepherdOrder__Piece *piece);

/* The next bytes of the stream, for a feed that wants more. */
void feed_add(struct feed *feed, const void *data, size_t size);

/* Call feed_write() when this descriptor, if it is not -1, is writable. */
int feed_waiting_fd(const struct feed *feed);
void feed_write(struct feed *feed);
