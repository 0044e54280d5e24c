#include <criterion/criterion.h>
#include <errno.h>

#include "common/macros.h"
#include "proto/tcp.h"

TestSuite(tcp, .timeout = 10);

Test(tcp, an_address_is_written_as_it_was_read)
{
    static const char *const texts[] = {"head:7465", "0.0.0.0:0", "[::]:1", "[fd00::a]:65535"};
    struct tcp_address address;
    struct tg_error err;
    for (size_t i = 0; i < TG_COUNT(texts); i++) {
        cr_assert_eq(tcp_parse(texts[i], &address, &err), 0, "%s", err.message);
        struct tcp_text written = tcp_text(&address);
        cr_expect_str_eq(written.text, texts[i]);
    }
    cr_assert_eq(tcp_parse("tls+tcp://[::1]:9", &address, &err), 0);
    cr_expect_str_eq(address.host, "::1");
    cr_expect_eq(address.port, 9);
}

Test(tcp, anything_else_is_refused)
{
    static const char *const texts[] = {
        "",      "head",  ":1",   "head:",  "head:65536", "head:-1", "::1:7",
        "[::1]", "[::1:", "-x:1", "a b:80", "tcp://a:1",  "a:1/b",
    };
    for (size_t i = 0; i < TG_COUNT(texts); i++) {
        struct tcp_address address;
        struct tg_error err;
        cr_assert_eq(tcp_parse(texts[i], &address, &err), -1, "%s", texts[i]);
        cr_expect_eq(err.code, EINVAL);
    }
}
