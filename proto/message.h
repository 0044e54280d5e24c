/* message.h - protobuf messages in memory. Received messages, and the parts of messages being
 * built, live in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "common/arena.h"
#include "common/buffer.h"

/* A message with default values: message_new(arena, &triga__reply__descriptor). */
void *message_new(struct tg_arena *arena, const ProtobufCMessageDescriptor *type) TG_ALLOCATOR;

/* Appends the encoding of any message. */
void message_pack(struct tg_buffer *out, const void *message);

/* NULL if the bytes are no such message, or would take unreasonably much memory. */
void *message_unpack(struct tg_arena *arena, const ProtobufCMessageDescriptor *type,
                     const void *data, size_t size, struct tg_error *err);

void *message_copy(struct tg_arena *arena, const void *message) TG_ALLOCATOR;
size_t message_size(const void *message);

/* Appends to a repeated field of a message that is being built in `arena`, from empty. */
#define MESSAGE_ADD(arena, message, field, item)                                                \
    ((message)->field =                                                                         \
         message_grow(arena, (message)->field, (message)->n_##field, sizeof *(message)->field), \
     (message)->field[(message)->n_##field] = (item), (void)(message)->n_##field++)
void *message_grow(struct tg_arena *arena, void *items, size_t count, size_t size) TG_ALLOCATOR;

/* `bytes` fields that hold text. Both directions borrow. message_unpack() ends every field with
 * a NUL, so bytes_text() is safe on what it returns and on what bytes_of() made. */
ProtobufCBinaryData bytes_of(const char *text); /* NULL is empty */
const char *bytes_text(ProtobufCBinaryData bytes);
bool bytes_hold_nul(ProtobufCBinaryData bytes);
