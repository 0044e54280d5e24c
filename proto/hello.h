/* hello.h - the request that opens a connection over TLS. */
#pragma once

#include "common/buffer.h"

/* Appends it as a frame. Its id is 0. */
void hello_append(struct tg_buffer *out, const char *token);
