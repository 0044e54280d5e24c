#include "daemon/server/access/authority.h"

#include <errno.h>
#include <mbedtls/ecp.h>
#include <mbedtls/error.h>
#include <mbedtls/version.h>
#include <mbedtls/x509_crt.h>
#include <string.h>

#include "db/access.h"
#include "proto/secret.h"
#include "proto/tcp.h"

#define AUTHORITY_NAME "CN=triga cluster authority"

enum {
    PEM_BYTES = 2048
};

/* The static functions return mbedTLS's codes. */

static int make_key(mbedtls_pk_context *key, const char **pem, struct tg_arena *arena)
{
    unsigned char *text = tg_arena_calloc(arena, PEM_BYTES, 1);
    *pem = (char *)text;
    int result = mbedtls_pk_setup(key, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY));
    if (result == 0)
        result =
            mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(*key), secret_fill, NULL);
    return result == 0 ? mbedtls_pk_write_key_pem(key, text, PEM_BYTES) : result;
}

static int parse_key(mbedtls_pk_context *key, const char *pem)
{
    const unsigned char *bytes = (const unsigned char *)pem;
#if MBEDTLS_VERSION_MAJOR >= 3
    return mbedtls_pk_parse_key(key, bytes, strlen(pem) + 1, NULL, 0, secret_fill, NULL);
#else
    return mbedtls_pk_parse_key(key, bytes, strlen(pem) + 1, NULL, 0);
#endif
}

static int set_random_serial(mbedtls_x509write_cert *draft)
{
    unsigned char serial[16];
    secret_fill(NULL, serial, sizeof serial);
    serial[0] = 1; /* positive, and without a leading zero */
#if MBEDTLS_VERSION_MAJOR >= 3
    return mbedtls_x509write_crt_set_serial_raw(draft, serial, sizeof serial);
#else
    mbedtls_mpi number;
    mbedtls_mpi_init(&number);
    int result = mbedtls_mpi_read_binary(&number, serial, sizeof serial);
    if (result == 0)
        result = mbedtls_x509write_crt_set_serial(draft, &number);
    mbedtls_mpi_free(&number);
    return result;
#endif
}

static int describe_authority(mbedtls_x509write_cert *draft)
{
    int result = mbedtls_x509write_crt_set_subject_name(draft, AUTHORITY_NAME);
    if (result == 0)
        result = mbedtls_x509write_crt_set_basic_constraints(draft, 1, 0);
    if (result == 0)
        result = mbedtls_x509write_crt_set_key_usage(draft, MBEDTLS_X509_KU_KEY_CERT_SIGN);
    return result;
}

static int describe_daemon(mbedtls_x509write_cert *draft)
{
    /* In DER, since mbedTLS 2 has no call for it: a sequence that holds one DNS name. */
    static const char oid[] = "\x55\x1d\x11"; /* subjectAltName */
    static const unsigned char names[] = "\x30\x08\x82\x06" TCP_SERVER_NAME;
    _Static_assert(sizeof TCP_SERVER_NAME - 1 == 6, "the lengths above");

    int result = mbedtls_x509write_crt_set_subject_name(draft, "CN=" TCP_SERVER_NAME);
    if (result == 0)
        result = mbedtls_x509write_crt_set_basic_constraints(draft, 0, -1);
    if (result == 0)
        result = mbedtls_x509write_crt_set_extension(draft, oid, sizeof oid - 1, 0, names,
                                                     sizeof names - 1);
    return result;
}

static int certify(mbedtls_pk_context *subject, mbedtls_pk_context *issuer, const char **pem,
                   struct tg_arena *arena)
{
    unsigned char *text = tg_arena_calloc(arena, PEM_BYTES, 1);
    *pem = (char *)text;
    mbedtls_x509write_cert draft;
    mbedtls_x509write_crt_init(&draft);
    mbedtls_x509write_crt_set_md_alg(&draft, MBEDTLS_MD_SHA256);
    mbedtls_x509write_crt_set_subject_key(&draft, subject);
    mbedtls_x509write_crt_set_issuer_key(&draft, issuer);

    int result = subject == issuer ? describe_authority(&draft) : describe_daemon(&draft);
    if (result == 0)
        result = mbedtls_x509write_crt_set_issuer_name(&draft, AUTHORITY_NAME);
    if (result == 0)
        result = mbedtls_x509write_crt_set_validity(&draft, "19700101000000", "99991231235959");
    if (result == 0)
        result = set_random_serial(&draft);
    if (result == 0)
        result = mbedtls_x509write_crt_set_subject_key_identifier(&draft);
    if (result == 0)
        result = mbedtls_x509write_crt_set_authority_key_identifier(&draft);
    if (result == 0)
        result = mbedtls_x509write_crt_pem(&draft, text, PEM_BYTES, secret_fill, NULL);
    mbedtls_x509write_crt_free(&draft);
    return result;
}

static int load_or_make(struct authority *authority, mbedtls_pk_context *key, struct sql *db,
                        struct tg_arena *arena)
{
    struct store_authority row = {0};
    int result;
    if (store_find_authority(db, &row, arena)) {
        result = parse_key(key, row.private_key);
    } else {
        result = make_key(key, &row.private_key, arena);
        if (result == 0)
            result = certify(key, key, &row.certificate, arena);
        if (result == 0)
            store_add_authority(db, &row);
    }
    authority->certificate = row.certificate;
    return result;
}

static int take_fingerprint(struct authority *authority)
{
    mbedtls_x509_crt parsed;
    mbedtls_x509_crt_init(&parsed);
    int result = mbedtls_x509_crt_parse(&parsed, (const unsigned char *)authority->certificate,
                                        strlen(authority->certificate) + 1);
    if (result == 0)
        authority->fingerprint = tg_digest_of(parsed.raw.p, parsed.raw.len);
    mbedtls_x509_crt_free(&parsed);
    return result;
}

static int certify_daemon(struct authority *authority, mbedtls_pk_context *issuer,
                          struct tg_arena *arena)
{
    mbedtls_pk_context key;
    mbedtls_pk_init(&key);
    const char *own;
    int result = make_key(&key, &authority->daemon_key, arena);
    if (result == 0)
        result = certify(&key, issuer, &own, arena);
    if (result == 0)
        authority->daemon_chain = tg_arena_format(arena, "%s%s", own, authority->certificate);
    mbedtls_pk_free(&key);
    return result;
}

int authority_open(struct authority *authority, struct sql *db, struct tg_arena *arena,
                   struct tg_error *err)
{
    mbedtls_pk_context key;
    mbedtls_pk_init(&key);
    int result = load_or_make(authority, &key, db, arena);
    if (result == 0)
        result = take_fingerprint(authority);
    if (result == 0)
        result = certify_daemon(authority, &key, arena);
    mbedtls_pk_free(&key);
    if (result == 0)
        return sql_commit(db, err);

    char cause[160];
    mbedtls_strerror(result, cause, sizeof cause);
    return tg_fail(err, EIO, "cannot make the daemon's certificate: %s", cause);
}
