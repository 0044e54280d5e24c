#include "proto/tunnel.h"

#include "common/macros.h"

static const Triga__InputTaken *put(const struct tunnel *tunnel, ProtobufCBinaryData data,
                                    bool leaving, struct tg_arena *arena, struct tg_error *err)
{
    Triga__VisitPut body = TRIGA__VISIT_PUT__INIT;
    body.visit = tunnel->visit;
    body.is_node = tunnel->is_node;
    body.offset = tunnel->offset;
    body.data = data;
    body.leaving = leaving;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_VISIT_PUT;
    request.visit_put = &body;
    const Triga__Reply *reply = client_call(tunnel->client, &request, arena, err);
    return reply ? reply->visit_taken : NULL;
}

int tunnel_send(struct tunnel *tunnel, const void *data, size_t size, struct tg_error *err)
{
    int status;
    size_t sent = 0;
    do {
        struct tg_arena arena = {0};
        ProtobufCBinaryData piece = {TG_MIN(size - sent, (size_t)TUNNEL_PIECE_BYTES),
                                     (uint8_t *)data + sent};
        const Triga__InputTaken *taken = put(tunnel, piece, false, &arena, err);
        status = taken ? !taken->closed : -1;
        if (taken && taken->offset > tunnel->offset) {
            sent += piece.len;
            tunnel->offset += piece.len;
        }
        tg_arena_fini(&arena);
    } while (status > 0 && sent < size);
    return status;
}

int tunnel_receive(struct tunnel *tunnel, struct tg_buffer *out, struct tg_error *err)
{
    Triga__VisitGet body = TRIGA__VISIT_GET__INIT;
    body.visit = tunnel->visit;
    body.is_node = tunnel->is_node;
    body.offset = tunnel->offset;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_VISIT_GET;
    request.visit_get = &body;

    struct tg_arena arena = {0};
    const Triga__Reply *reply = client_call(tunnel->client, &request, &arena, err);
    int status = reply ? !reply->visit_data->end : -1;
    if (status > 0) {
        tg_buffer_append(out, bytes_text(reply->visit_data->data), reply->visit_data->data.len);
        tunnel->offset += reply->visit_data->data.len;
    }
    tg_arena_fini(&arena);
    return status;
}

void tunnel_leave(const struct tunnel *tunnel)
{
    struct tg_arena arena = {0};
    struct tg_error silence_says_it_too;
    put(tunnel, bytes_of(NULL), true, &arena, &silence_says_it_too);
    tg_arena_fini(&arena);
}
