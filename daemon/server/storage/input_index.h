/* input_index.h - which stored files are a job's inputs, and so may be read by the node that runs
 * it. A node asks about one manifest many times, so the latest few are kept, sorted. Any thread may
 * call, and the call may block. */
#pragma once

#include "daemon/server/storage/file_store.h"

struct input_index;

struct input_index *input_index_create(const struct file_store *files);
void input_index_destroy(struct input_index *index); /* Accepts NULL. */

/* Fails with EACCES unless each chunk names one of the job's manifests, the checkpoint's, or a file
 * in one. There must be at most MAX_CHUNKS, with valid digests. */
int input_index_check(struct input_index *index, uint32_t owner, const Triga__JobSpec *spec,
                      const char *checkpoint, const Triga__Chunks *chunks, struct tg_error *err);
