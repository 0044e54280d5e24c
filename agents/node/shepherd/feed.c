#include "agents/node/shepherd/feed.h"

#include <fcntl.h>
#include <unistd.h>

int feed_open(struct feed *feed, struct tg_error *err)
{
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
    tg_buffer_fini(&feed->piece);
    *feed = FEED_CLOSED;
}

bool feed_wants_more(const struct feed *feed)
{
    return feed->write_fd >= 0 && !feed->ending && feed->piece.size == 0;
}

void feed_take(struct feed *feed, const Triga__ShepherdOrder__Piece *piece)
{
    if (!piece->input || !feed_wants_more(feed) || piece->offset != feed->offset)
        return;
    tg_buffer_append(&feed->piece, piece->input->data.data, piece->input->data.len);
    feed->offset += piece->input->data.len;
    feed->ending = piece->input->end;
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
