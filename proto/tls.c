#include "proto/tls.h"

#include <errno.h>
#include <mbedtls/error.h>
#include <mbedtls/ssl.h>
#include <mbedtls/version.h>
#include <string.h>

#include "common/alloc.h"
#include "proto/secret.h"
#include "proto/tcp.h"

enum {
    TRANSPORT_FAILED = -1, /* mbedTLS hands it back as it is, and has no such code of its own */
};

struct tls {
    mbedtls_ssl_config config;
    mbedtls_ssl_context session;
    struct tls_transport transport;
    struct tg_error transport_error;
};

static int send_bytes(void *context, const unsigned char *data, size_t size)
{
    struct tls *tls = context;
    return (int)tls->transport.send(tls->transport.context, data, size, &tls->transport_error);
}

static int receive_bytes(void *context, unsigned char *data, size_t size)
{
    struct tls *tls = context;
    return (int)tls->transport.receive(tls->transport.context, data, size, &tls->transport_error);
}

static int fail(const struct tls *tls, int result, int code, struct tg_error *err)
{
    if (result == TRANSPORT_FAILED) {
        *err = tls->transport_error;
        return -1;
    }
    if (result == 0 || result == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY)
        return tg_fail(err, ECONNRESET, "it closed the connection");
    char cause[160];
    mbedtls_strerror(result, cause, sizeof cause);
    return tg_fail(err, code, "TLS failed: %s", cause);
}

/* TLS 1.2, which is all that NNG 1.5 speaks, with forward secrecy and authenticated ciphers. */
static void restrict_protocol(mbedtls_ssl_config *config)
{
    static const int suites[] = {MBEDTLS_TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
                                 MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, 0};
    mbedtls_ssl_conf_ciphersuites(config, suites);

    /* Left to choose, a server takes the largest curve, at several times the cost. */
#if MBEDTLS_VERSION_MAJOR >= 3
    static const uint16_t groups[] = {MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1, 0};
    mbedtls_ssl_conf_groups(config, groups);
    mbedtls_ssl_conf_max_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
#else
    static const mbedtls_ecp_group_id curves[] = {MBEDTLS_ECP_DP_SECP256R1, MBEDTLS_ECP_DP_NONE};
    mbedtls_ssl_conf_curves(config, curves);
    mbedtls_ssl_conf_min_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
#endif
}

static int shake_hands(struct tls *tls)
{
    int result =
        mbedtls_ssl_config_defaults(&tls->config, MBEDTLS_SSL_IS_CLIENT,
                                    MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);
    if (result != 0)
        return result;
    restrict_protocol(&tls->config);
    mbedtls_ssl_conf_rng(&tls->config, secret_fill, NULL);

    /* The handshake proves that the peer holds its certificate's key. The authority's certificate
     * arrives with it, so is_vouched_for() does the rest, before anything is sent. */
    mbedtls_ssl_conf_authmode(&tls->config, MBEDTLS_SSL_VERIFY_NONE);
    result = mbedtls_ssl_setup(&tls->session, &tls->config);
    if (result != 0)
        return result;
    mbedtls_ssl_set_bio(&tls->session, tls, send_bytes, receive_bytes, NULL);
    return mbedtls_ssl_handshake(&tls->session);
}

/* A daemon sends its own certificate and then its authority's. */
static bool is_vouched_for(const mbedtls_x509_crt *peer, const char *fingerprint)
{
    if (!peer || !peer->next)
        return false;
    const mbedtls_x509_buf *sent = &peer->next->raw;
    if (strcmp(tg_digest_of(sent->p, sent->len).hex, fingerprint) != 0)
        return false;

    /* A copy, because whatever else the peer chained to the original would be trusted too. */
    mbedtls_x509_crt authority;
    mbedtls_x509_crt_init(&authority);
    uint32_t faults;
    bool vouched = mbedtls_x509_crt_parse_der(&authority, sent->p, sent->len) == 0 &&
                   mbedtls_x509_crt_verify((mbedtls_x509_crt *)peer, &authority, NULL,
                                           TCP_SERVER_NAME, &faults, NULL, NULL) == 0;
    mbedtls_x509_crt_free(&authority);
    return vouched;
}

struct tls *tls_open(const struct tls_transport *transport, const char *fingerprint,
                     struct tg_error *err)
{
    struct tls *tls = TG_NEW(struct tls);
    tls->transport = *transport;
    mbedtls_ssl_config_init(&tls->config);
    mbedtls_ssl_init(&tls->session);

    int result = shake_hands(tls);
    if (result != 0)
        fail(tls, result, EPROTO, err);
    else if (!is_vouched_for(mbedtls_ssl_get_peer_cert(&tls->session), fingerprint))
        tg_error_set(err, EACCES, TCP_WRONG_AUTHORITY);
    else
        return tls;
    tls_close(tls);
    return NULL;
}

void tls_close(struct tls *tls)
{
    if (!tls)
        return;
    mbedtls_ssl_free(&tls->session);
    mbedtls_ssl_config_free(&tls->config);
    free(tls);
}

ssize_t tls_send(struct tls *tls, const void *data, size_t size, struct tg_error *err)
{
    int result = mbedtls_ssl_write(&tls->session, data, size);
    return result > 0 ? result : fail(tls, result, ECONNRESET, err);
}

ssize_t tls_receive(struct tls *tls, void *data, size_t size, struct tg_error *err)
{
    int result = mbedtls_ssl_read(&tls->session, data, size);
    return result > 0 ? result : fail(tls, result, ECONNRESET, err);
}
