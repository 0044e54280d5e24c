/* task_inputs.h - the inputs of an infer job, on their way to the daemon's store.
 *
 * They go a page of the manifest at a time, packed, over a few connections at once: one page's
 * syncs then overlap with reading and hashing the others, and memory is that of a few packs. */
#pragma once

#include "cli/cli.h"
#include "common/input_list.h"

/* Stores the first `count` inputs, and returns their manifest's digest in the cli's arena.
 *
 * An input that cannot be read goes as an empty file. It then fails alone like any other bad one,
 * and the job does not pass for done. Its element of `errors` gets the cause, for the caller to
 * free. */
char *task_inputs_store(struct cli *cli, const struct tg_input_list *list, size_t count,
                        char **errors, struct tg_error *err);
