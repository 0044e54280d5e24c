#include "proto/tls_endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <nng/supplemental/tls/tls.h>
#include <stdio.h>

struct url {
    char text[sizeof TCP_SCHEME + sizeof(struct tcp_text)];
};

static struct url tls_url(const struct tcp_address *address)
{
    struct url url;
    snprintf(url.text, sizeof url.text, TCP_SCHEME "%s", tcp_text(address).text);
    return url;
}

static int trust_only(nng_stream_dialer *dialer, const char *authority)
{
    nng_tls_config *config;
    int result = nng_tls_config_alloc(&config, NNG_TLS_MODE_CLIENT);
    if (result != 0)
        return result;
    result = nng_tls_config_ca_chain(config, authority, NULL);
    if (result == 0)
        result = nng_tls_config_server_name(config, TCP_SERVER_NAME);
    if (result == 0)
        result = nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED);
    if (result == 0)
        result = nng_stream_dialer_set_ptr(dialer, NNG_OPT_TLS_CONFIG, config);
    nng_tls_config_free(config); /* The dialer has its own reference. */
    return result;
}

nng_stream_dialer *tls_endpoint_dialer(const char *address, const char *authority,
                                       struct tg_error *err)
{
    struct tcp_address parsed;
    if (tcp_parse(address, &parsed, err) < 0)
        return NULL;
    nng_stream_dialer *dialer = NULL;
    int result = nng_stream_dialer_alloc(&dialer, tls_url(&parsed).text);
    if (result == 0)
        result = trust_only(dialer, authority);
    if (result == 0)
        result = nng_stream_dialer_set_bool(dialer, NNG_OPT_TCP_NODELAY, true);
    if (result == 0)
        return dialer;
    if (dialer)
        nng_stream_dialer_free(dialer);
    tg_error_set(err, EINVAL, "cannot dial: %s", nng_strerror(result));
    return NULL;
}

static int present(nng_stream_listener *listener, const char *chain, const char *key)
{
    nng_tls_config *config;
    int result = nng_tls_config_alloc(&config, NNG_TLS_MODE_SERVER);
    if (result != 0)
        return result;
    result = nng_tls_config_own_cert(config, chain, key, NULL);
    if (result == 0)
        result = nng_stream_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, config);
    nng_tls_config_free(config);
    return result;
}

nng_stream_listener *tls_endpoint_listen(struct tcp_address *address, const char *chain,
                                         const char *key, struct tg_error *err)
{
    nng_stream_listener *listener = NULL;
    int result = nng_stream_listener_alloc(&listener, tls_url(address).text);
    if (result == 0)
        result = present(listener, chain, key);
    if (result == 0)
        result = nng_stream_listener_set_bool(listener, NNG_OPT_TCP_NODELAY, true);
    if (result == 0)
        result = nng_stream_listener_listen(listener);
    int port;
    if (result == 0)
        result = nng_stream_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port);
    if (result == 0) {
        address->port = (uint16_t)port;
        return listener;
    }
    if (listener)
        nng_stream_listener_free(listener);
    tg_error_set(err, EIO, "%s", nng_strerror(result));
    return NULL;
}

struct tcp_address tls_endpoint_peer(nng_stream *stream)
{
    struct tcp_address peer = {.host = "?"};
    nng_sockaddr address;
    if (nng_stream_get_addr(stream, NNG_OPT_REMADDR, &address) != 0)
        return peer;
    if (address.s_family == NNG_AF_INET)
        inet_ntop(AF_INET, &address.s_in.sa_addr, peer.host, sizeof peer.host);
    else
        inet_ntop(AF_INET6, address.s_in6.sa_addr, peer.host, sizeof peer.host);
    peer.port =
        ntohs(address.s_family == NNG_AF_INET ? address.s_in.sa_port : address.s_in6.sa_port);
    return peer;
}

bool tls_endpoint_is_connected(nng_stream *stream)
{
    nng_sockaddr address;
    return nng_stream_get_addr(stream, NNG_OPT_REMADDR, &address) == 0;
}
