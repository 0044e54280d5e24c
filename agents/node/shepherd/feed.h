/* feed.h - an attempt's standard input: a pipe, filled with the pieces that the agent brings.
 *
 * The shepherd alone counts the bytes, and takes a piece only at the offset that it wants, so no
 * byte is lost or repeated when the agent changes. It holds one piece at a time. */
#pragma once

#include <stdbool.h>

#include "agents/node/shepherd.pb-c.h"
#include "common/buffer.h"

struct feed {
    int read_fd;  /* for the tasks; -1 while there is no pipe */
    int write_fd; /* -1 once the input has ended */
    uint64_t offset;
    struct tg_buffer piece;
    size_t written_bytes; /* of `piece` */
    bool ending;
};

#define FEED_CLOSED ((struct feed){.read_fd = -1, .write_fd = -1})

int feed_open(struct feed *feed, struct tg_error *err);
void feed_close(struct feed *feed);

bool feed_wants_more(const struct feed *feed);
void feed_take(struct feed *feed, const Triga__ShepherdOrder__Piece *piece);

/* Call feed_write() when this descriptor, if it is not -1, is writable. */
int feed_waiting_fd(const struct feed *feed);
void feed_write(struct feed *feed);
