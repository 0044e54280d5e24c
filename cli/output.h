/* output.h - a job's log, on its way to this process's own streams. The bytes are not escaped:
 * they are the job's. */
#pragma once

#include "cli/cli.h"
#include "common/array.h"

enum output_style {
    OUTPUT_RAW,      /* as it comes */
    OUTPUT_LINES,    /* tasks take turns only between lines */
    OUTPUT_LABELLED, /* and each line starts with "[ID.INDEX] " */
};

/* Set the first four fields and zero the rest. */
struct output {
    Triga__Target target;
    const Triga__JobSpec *spec; /* for the labels */
    enum output_style style;
    int fds[2]; /* for the job's output and for its errors; -1 keeps them in `kept` instead */

    struct tg_buffer kept[2];
    uint64_t offset;
    bool started; /* some record has come */
    bool broken;  /* a write failed, so the rest is dropped */
    TG_ARRAY(struct output_line *) unfinished;
};

/* Copies what is stored, from where it left off. With `follow` it goes on until the target has
 * settled, and sets `*settled` to its last status. */
int output_copy(struct output *output, struct cli *cli, bool follow, Triga__JobStatus **settled,
                struct tg_error *err);

/* Writes the lines that never got their end. */
void output_flush(struct output *output);
void output_fini(struct output *output);

/* Gives up when a signal has come, since the reader may never make room. Sets errno on failure. */
int output_write(int fd, const char *data, size_t size);
