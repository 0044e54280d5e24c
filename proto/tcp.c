#include "proto/tcp.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
static const char ipv6_characters[] = "abcdefABCDEF0123456789:.";

bool tcp_is_meant(const char *address)
{
    return tg_text_starts_with(address, TCP_SCHEME);
}

int tcp_parse(const char *text, struct tcp_address *address, struct tg_error *err)
{
    const char *host = tcp_is_meant(text) ? text + strlen(TCP_SCHEME) : text;
    bool is_ipv6 = host[0] == '[';
    host += is_ipv6;
    size_t length = strspn(host, is_ipv6 ? ipv6_characters : name_characters);
    const char *separator = is_ipv6 ? "]:" : ":";

    int64_t port;
    if (length == 0 || length >= sizeof address->host || host[0] == '-' ||
        !tg_text_starts_with(host + length, separator) ||
        tg_parse_integer(host + length + strlen(separator), 0, UINT16_MAX, &port, err) < 0)
        return tg_fail(
            err, EINVAL,
            "'%s' is not a host and a port, such as head:7465, 0.0.0.0:7465 or [::]:7465", text);
    *address = (struct tcp_address){.port = (uint16_t)port};
    memcpy(address->host, host, length);
    return 0;
}

struct tcp_text tcp_text(const struct tcp_address *address)
{
    struct tcp_text result;
    snprintf(result.text, sizeof result.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return result;
}

bool tcp_is_host(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:");
    bool has_port = strchr(text, ':') && strchr(text, ':') == strrchr(text, ':');
    return length > 0 && length < sizeof(struct tcp_address){0}.host && !text[length] && !has_port;
}
