#include <criterion/criterion.h>
#include <unistd.h>

#include "agents/node/shepherd/feed.h"
#include "proto/message.h"

TestSuite(feed, .timeout = 10);

static void offer(struct feed *feed, uint64_t offset, const char *text, bool end)
{
    Triga__Input input = TRIGA__INPUT__INIT;
    input.data = bytes_of(text);
    input.end = end;
    Triga__ShepherdOrder__Piece piece = TRIGA__SHEPHERD_ORDER__PIECE__INIT;
    piece.offset = offset;
    piece.input = &input;
    feed_take(feed, &piece);
    if (feed_waiting_fd(feed) >= 0)
        feed_write(feed);
}

Test(feed, takes_each_byte_once_and_in_order)
{
    struct tg_error err;
    struct feed feed;
    cr_assert_eq(feed_open(&feed, NULL, &err), 0);
    offer(&feed, 0, "one ", false);
    offer(&feed, 0, "one ", false);
    offer(&feed, 8, "three", true);
    offer(&feed, 4, "two ", false);
    offer(&feed, 8, "three", true);
    offer(&feed, 13, "more", false);

    char text[32] = "";
    cr_assert_eq(read(feed.read_fd, text, sizeof text - 1), 13);
    cr_assert_str_eq(text, "one two three");
    cr_assert_eq(read(feed.read_fd, text, 1), 0);
    feed_close(&feed);
}
