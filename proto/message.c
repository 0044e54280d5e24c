#include "proto/message.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

/* A megabyte of empty submessages would otherwise decode to 86. */
enum {
    ALLOWANCE_BYTES = 8 << 20,
    ALLOWANCE_PER_BYTE = 12,
};

struct budget {
    struct tg_arena *arena;
    size_t left_bytes;
};

static void *allocate(void *context, size_t size)
{
    struct budget *budget = context;
    if (size > budget->left_bytes)
        return NULL;
    budget->left_bytes -= size;
    return tg_arena_calloc(budget->arena, size + 1, 1); /* The spare byte is the NUL. */
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void *unpack_within(struct budget budget, const ProtobufCMessageDescriptor *type,
                           const void *data, size_t size)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    return protobuf_c_message_unpack(type, &allocator, size, data);
}

void *message_new(struct tg_arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = tg_arena_calloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

size_t message_size(const void *message)
{
    return protobuf_c_message_get_packed_size(message);
}

void message_pack(struct tg_buffer *out, const void *message)
{
    protobuf_c_message_pack(message, tg_buffer_extend(out, message_size(message)));
}

void *message_unpack(struct tg_arena *arena, const ProtobufCMessageDescriptor *type,
                     const void *data, size_t size, struct tg_error *err)
{
    struct budget budget = {arena, ALLOWANCE_BYTES + ALLOWANCE_PER_BYTE * size};
    void *message = unpack_within(budget, type, data, size);
    if (!message)
        tg_error_set(err, EINVAL, "the bytes are not a valid %s message", type->name);
    return message;
}

void *message_copy(struct tg_arena *arena, const void *message)
{
    const ProtobufCMessage *original = message;
    struct tg_buffer packed = {0};
    message_pack(&packed, original);
    void *copy = unpack_within((struct budget){arena, SIZE_MAX}, original->descriptor, packed.data,
                               packed.size);
    assert(copy);
    tg_buffer_fini(&packed);
    return copy;
}

/* The capacity is never stored: it is the count, rounded up to a power of two. */
void *message_grow(struct tg_arena *arena, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = tg_arena_calloc(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

ProtobufCBinaryData bytes_of(const char *text)
{
    return (ProtobufCBinaryData){text ? strlen(text) : 0, (uint8_t *)text};
}

const char *bytes_text(ProtobufCBinaryData bytes)
{
    return bytes.len > 0 ? (const char *)bytes.data : "";
}

bool bytes_hold_nul(ProtobufCBinaryData bytes)
{
    return bytes.len > 0 && memchr(bytes.data, '\0', bytes.len);
}
