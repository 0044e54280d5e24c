#include "agents/node/shepherd/feed.h"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include "common/macros.h"
#include "proto/frame.h"

static void resize(const struct feed *feed, const Triga__Terminal *terminal)
{
    struct winsize size = {.ws_row = (unsigned short)TG_MIN(terminal->rows, UINT16_MAX),
                           .ws_col = (unsigned short)TG_MIN(terminal->columns, UINT16_MAX)};
    ioctl(feed->write_fd, TIOCSWINSZ, &size);
}

static int open_terminal(struct feed *feed, const Triga__Terminal *terminal, struct tg_error *err)
{
    int outer, inner;
    if (openpty(&outer, &inner, NULL, NULL, NULL) < 0)
        return tg_fail_errno(err, "cannot create a terminal");
    fcntl(outer, F_SETFD, FD_CLOEXEC);
    fcntl(inner, F_SETFD, FD_CLOEXEC);
    fcntl(outer, F_SETFL, O_NONBLOCK);
    *feed = (struct feed){inner, outer, .is_terminal = true, .is_framed = true};
    resize(feed, terminal);

    struct termios modes;
    if (tcgetattr(inner, &modes) == 0) {
        modes.c_iflag |= IUTF8;
        tcsetattr(inner, TCSANOW, &modes);
    }
    return 0;
}

int feed_open(struct feed *feed, const Triga__Terminal *terminal, struct tg_error *err)
{
    if (terminal)
        return open_terminal(feed, terminal, err);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return tg_fail_errno(err, "cannot create a pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *feed = (struct feed){.read_fd = ends[0], .write_fd = ends[1]};
    return 0;
}

void feed_close(struct feed *feed)
{
    if (feed->read_fd >= 0)
        close(feed->read_fd);
    if (feed->write_fd >= 0)
        close(feed->write_fd);
    tg_buffer_fini(&feed->frames);
    tg_buffer_fini(&feed->piece);
    *feed = FEED_CLOSED;
}

bool feed_wants_more(const struct feed *feed)
{
    return feed->write_fd >= 0 && !feed->ending && feed->piece.size == 0;
}

/* At a terminal, one Ctrl-D finishes a line that has begun, and another is the end. */
static void end_input(struct feed *feed)
{
    static const char ctrl_d[] = {CEOF, CEOF};
    if (feed->is_terminal)
        tg_buffer_append(&feed->piece, ctrl_d, sizeof ctrl_d);
    else
        feed->ending = true;
}

static void take_keys(struct feed *feed, const Triga__Keys *keys)
{
    tg_buffer_append(&feed->piece, bytes_text(keys->data), keys->data.len);
    if (keys->resized && feed->is_terminal)
        resize(feed, keys->resized);
    if (keys->end)
        end_input(feed);
}

void feed_add(struct feed *feed, const void *data, size_t size)
{
    feed->offset += size;
    tg_buffer_append(feed->is_framed ? &feed->frames : &feed->piece, data, size);
    if (!feed->is_framed)
        return;

    struct tg_arena arena = {0};
    struct tg_error err;
    size_t used = 0;
    void *keys;
    int found;
    while ((found = frame_next(&feed->frames, &used, &arena, &triga__keys__descriptor, &keys,
                               &err)) > 0)
        take_keys(feed, keys);
    tg_arena_fini(&arena);
    tg_buffer_consume(&feed->frames, found < 0 ? feed->frames.size : used);
    feed->ending |= found < 0;
}

void feed_take(struct feed *feed, const Triga__ShepherdOrder__Piece *piece)
{
    if (!piece->input || !feed_wants_more(feed) || piece->offset != feed->offset)
        return;
    feed_add(feed, piece->input->data.data, piece->input->data.len);
    feed->ending |= piece->input->end;
}

int feed_waiting_fd(const struct feed *feed)
{
    return feed_wants_more(feed) ? -1 : feed->write_fd;
}

void feed_write(struct feed *feed)
{
    const char *rest = tg_buffer_text(&feed->piece) + feed->written_bytes;
    ssize_t wrote = write(feed->write_fd, rest, feed->piece.size - feed->written_bytes);
    if (wrote > 0)
        feed->written_bytes += (size_t)wrote;
    if (feed->written_bytes < feed->piece.size)
        return;

    tg_buffer_fini(&feed->piece);
    feed->written_bytes = 0;
    if (feed->ending) {
        close(feed->write_fd);
        feed->write_fd = -1;
    }
}
