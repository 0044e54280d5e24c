/* source.h - the whole of a file that may be gzipped. */
#pragma once

#include "common/buffer.h"

/* Fills an empty buffer. The limit is 1 GiB, once unpacked. Errors name the path. */
int source_read(const char *path, struct tg_buffer *contents, struct tg_error *err);

/* The contents as a string, without the byte order mark that Windows puts first. */
const char *source_text(const struct tg_buffer *contents);
