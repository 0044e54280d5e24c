#include "agents/rl/distributed/link.h"

#include <assert.h>
#include <errno.h>
#include <nettle/gcm.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/alloc.h"

enum {
    READ_BYTES = 128 * 1024,
    FIRST_LIMIT_BYTES = 4096,
    STALL_MS = 200,
};

static const char magic[8] = {'t', 'r', 'i', 'g', 'a', '-', 'r', 'l'};

struct opening {
    char magic[sizeof magic];
    uint32_t version;
    uint8_t random[32];
};

struct header {
    uint32_t size;
    uint32_t kind;
};

/* One direction. */
struct stream {
    struct gcm_aes256_ctx cipher;
    uint64_t messages;
    struct tg_buffer bytes;
    size_t done; /* of those, sent or handed out */
};

struct link {
    int fd;
    bool dialled;
    bool is_open;
    bool has_ended;
    const char *secret;
    size_t limit_bytes;
    struct opening opening;
    struct stream in;
    struct stream out;
};

static size_t waiting_bytes(const struct stream *stream)
{
    return stream->bytes.size - stream->done;
}

static void drop_done(struct stream *stream)
{
    if (stream->done > 0)
        tg_buffer_consume(&stream->bytes, stream->done);
    stream->done = 0;
}

static void flush(struct link *link)
{
    struct stream *out = &link->out;
    ssize_t sent = send(link->fd, out->bytes.data + out->done, waiting_bytes(out), MSG_NOSIGNAL);
    if (sent >= 0)
        out->done += (size_t)sent;
    else if (errno != EAGAIN && errno != EINTR)
        out->done = out->bytes.size;
    if (waiting_bytes(out) == 0)
        drop_done(out);
}

static void fill(struct link *link)
{
    struct tg_buffer *bytes = &link->in.bytes;
    drop_done(&link->in);
    size_t before = bytes->size;
    ssize_t got = recv(link->fd, tg_buffer_extend(bytes, READ_BYTES), READ_BYTES, 0);
    link->has_ended = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    tg_buffer_truncate(bytes, before + (got > 0 ? (size_t)got : 0));
}

struct link *link_create(int fd, bool dialled, const char *secret)
{
    struct link *link = TG_NEW(struct link);
    link->fd = fd;
    link->dialled = dialled;
    link->secret = secret;
    link->limit_bytes = FIRST_LIMIT_BYTES;

    struct opening *opening = &link->opening;
    memcpy(opening->magic, magic, sizeof magic);
    opening->version = LINK_VERSION;
    if (TEMP_FAILURE_RETRY(getrandom(opening->random, sizeof opening->random, 0)) < 0)
        abort(); /* Only a kernel without the call fails it. */
    tg_buffer_append(&link->out.bytes, opening, sizeof *opening);
    flush(link);
    return link;
}

void link_destroy(struct link *link)
{
    if (!link)
        return;
    close(link->fd);
    tg_buffer_fini(&link->in.bytes);
    tg_buffer_fini(&link->out.bytes);
    free(link);
}

bool link_is_open(const struct link *link)
{
    return link->is_open;
}

/* True if link_receive() can decide something without further bytes. */
static bool has_enough(const struct link *link)
{
    size_t size = waiting_bytes(&link->in);
    struct header header;
    if (!link->is_open)
        return size >= sizeof(struct opening);
    if (size < sizeof header)
        return false;
    memcpy(&header, link->in.bytes.data + link->in.done, sizeof header);
    return header.size > link->limit_bytes || size >= sizeof header + header.size + GCM_DIGEST_SIZE;
}

struct pollfd link_interest(const struct link *link)
{
    int events = (has_enough(link) ? 0 : POLLIN) | (waiting_bytes(&link->out) > 0 ? POLLOUT : 0);
    return (struct pollfd){.fd = events && !link->has_ended ? link->fd : -1,
                           .events = (short)events};
}

void link_transfer(struct link *link, short events)
{
    if (events && waiting_bytes(&link->out) > 0)
        flush(link);
    if ((events & ~POLLOUT) && !has_enough(link))
        fill(link);
}

static void set_key(struct stream *stream, const char *secret, uint8_t sender_dialled,
                    const struct opening *sender, const struct opening *receiver)
{
    struct hmac_sha256_ctx hmac;
    uint8_t key[AES256_KEY_SIZE];
    hmac_sha256_set_key(&hmac, strlen(secret), (const uint8_t *)secret);
    hmac_sha256_update(&hmac, 1, &sender_dialled);
    hmac_sha256_update(&hmac, sizeof *sender, (const uint8_t *)sender);
    hmac_sha256_update(&hmac, sizeof *receiver, (const uint8_t *)receiver);
    hmac_sha256_digest(&hmac, sizeof key, key);
    gcm_aes256_set_key(&stream->cipher, key);
}

static int take_opening(struct link *link, struct tg_error *err)
{
    struct opening theirs;
    memcpy(&theirs, link->in.bytes.data, sizeof theirs);
    if (memcmp(theirs.magic, magic, sizeof magic) != 0)
        return tg_fail(err, EPROTO, "it is not a triga-worker");
    if (theirs.version != LINK_VERSION)
        return tg_fail(err, EPROTO,
                       "its link has version %u and this one %d; install the same triga on both",
                       theirs.version, LINK_VERSION);
    set_key(&link->out, link->secret, link->dialled, &link->opening, &theirs);
    set_key(&link->in, link->secret, !link->dialled, &theirs, &link->opening);
    link->in.done = sizeof theirs;
    link->is_open = true;
    return 0;
}

static void begin_message(struct stream *stream, const struct header *header)
{
    uint8_t nonce[GCM_IV_SIZE] = {0};
    memcpy(nonce, &stream->messages, sizeof stream->messages);
    stream->messages++;
    gcm_aes256_set_iv(&stream->cipher, sizeof nonce, nonce);
    gcm_aes256_update(&stream->cipher, sizeof *header, (const uint8_t *)header);
}

int link_receive(struct link *link, uint32_t *kind, struct wire *contents, struct tg_error *err)
{
    if (!link->is_open && has_enough(link) && take_opening(link, err) < 0)
        return -1;
    if (!has_enough(link))
        return link->has_ended ? tg_fail(err, ECONNRESET, "the connection ended") : 0;

    struct stream *in = &link->in;
    struct header header;
    memcpy(&header, in->bytes.data + in->done, sizeof header);
    if (header.size > link->limit_bytes)
        return tg_fail(err, EPROTO, "it sent a message of %u bytes, and the limit is %zu",
                       header.size, link->limit_bytes);

    uint8_t *data = (uint8_t *)in->bytes.data + in->done + sizeof header;
    uint8_t tag[GCM_DIGEST_SIZE];
    begin_message(in, &header);
    gcm_aes256_decrypt(&in->cipher, header.size, data, data);
    gcm_aes256_digest(&in->cipher, sizeof tag, tag);
    if (!memeql_sec(tag, data + header.size, sizeof tag))
        return tg_fail(err, EPROTO, "its message was not sealed with this job's secret");

    link->limit_bytes = WIRE_MOST_BYTES;
    in->done += sizeof header + header.size + sizeof tag;
    *kind = header.kind;
    *contents = (struct wire){.data = (const char *)data, .size = header.size};
    return 1;
}

void link_send(struct link *link, uint32_t kind, const void *contents, size_t size)
{
    assert(link->is_open && size <= WIRE_MOST_BYTES);
    struct stream *out = &link->out;
    if (link->has_ended)
        return;

    struct header header = {(uint32_t)size, kind};
    tg_buffer_append(&out->bytes, &header, sizeof header);
    uint8_t *data = tg_buffer_extend(&out->bytes, size + GCM_DIGEST_SIZE);
    begin_message(out, &header);
    if (size > 0)
        gcm_aes256_encrypt(&out->cipher, size, data, contents);
    gcm_aes256_digest(&out->cipher, GCM_DIGEST_SIZE, data + size);

    /* The sender may be about to compute for long, and the other side would idle meanwhile. */
    struct pollfd room = {.fd = link->fd, .events = POLLOUT};
    flush(link);
    while (waiting_bytes(out) > 0 && poll(&room, 1, STALL_MS) > 0)
        flush(link);
}
