#include "proto/stream.h"

#include <arpa/inet.h>
#include <errno.h>
#include <nng/supplemental/tls/tls.h>
#include <stdio.h>

struct url {
    char text[sizeof TCP_SCHEME + sizeof(struct tcp_text)];
};

static struct url local_url(const struct address *address)
{
    struct url url;
    snprintf(url.text, sizeof url.text, "ipc://%s", address->local.sun_path);
    return url;
}

static struct url tls_url(const struct tcp_address *address)
{
    struct url url;
    snprintf(url.text, sizeof url.text, TCP_SCHEME "%s", tcp_text(address).text);
    return url;
}

static nng_stream_dialer *checked_dialer(nng_stream_dialer *dialer, int result,
                                         struct tg_error *err)
{
    if (result == 0)
        return dialer;
    if (dialer)
        nng_stream_dialer_free(dialer);
    tg_error_set(err, EINVAL, "cannot dial: %s", nng_strerror(result));
    return NULL;
}

nng_stream_dialer *stream_dial_local(const struct address *address, struct tg_error *err)
{
    nng_stream_dialer *dialer = NULL;
    int result = nng_stream_dialer_alloc(&dialer, local_url(address).text);
    return checked_dialer(dialer, result, err);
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

nng_stream_dialer *stream_dial_tls(const char *address, const char *authority, struct tg_error *err)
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
    return checked_dialer(dialer, result, err);
}

static nng_stream_listener *start_listening(nng_stream_listener *listener, int result,
                                            struct tg_error *err)
{
    if (result == 0)
        result = nng_stream_listener_listen(listener);
    if (result == 0)
        return listener;
    if (listener)
        nng_stream_listener_free(listener);
    tg_error_set(err, EIO, "%s", nng_strerror(result));
    return NULL;
}

nng_stream_listener *stream_listen_local(const struct address *address, struct tg_error *err)
{
    nng_stream_listener *listener = NULL;
    int result = nng_stream_listener_alloc(&listener, local_url(address).text);
    /* Anyone who can enter the folder may connect; the daemon goes by the peer's uid. */
    if (result == 0)
        result = nng_stream_listener_set_int(listener, NNG_OPT_IPC_PERMISSIONS, 0666);
    return start_listening(listener, result, err);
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

nng_stream_listener *stream_listen_tls(struct tcp_address *address, const char *chain,
                                       const char *key, struct tg_error *err)
{
    nng_stream_listener *listener = NULL;
    int result = nng_stream_listener_alloc(&listener, tls_url(address).text);
    if (result == 0)
        result = present(listener, chain, key);
    if (result == 0)
        result = nng_stream_listener_set_bool(listener, NNG_OPT_TCP_NODELAY, true);
    listener = start_listening(listener, result, err);

    int port;
    if (listener && nng_stream_listener_get_int(listener, NNG_OPT_TCP_BOUND_PORT, &port) == 0)
        address->port = (uint16_t)port;
    return listener;
}

struct tcp_address stream_peer(nng_stream *stream)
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

bool stream_is_connected(nng_stream *stream)
{
    nng_sockaddr address;
    return nng_stream_get_addr(stream, NNG_OPT_REMADDR, &address) == 0;
}
