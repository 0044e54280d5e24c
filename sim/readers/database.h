/* database.h - the history in a triga.db, as a trace. The daemon may be using the file. */
#pragma once

#include "sim/readers/reader.h"

/* True for the first bytes of an SQLite file. */
bool database_is_header(const void *data, size_t size);

int database_read(struct reader *reader, const char *path, struct tg_error *err);

/* For one that came gzipped or through a pipe. */
int database_read_copy(struct reader *reader, const struct tg_buffer *contents,
                       struct tg_error *err);
