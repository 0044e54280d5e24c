/* job_file.h - a YAML file of jobs, as text that has yet to be judged; see docs/job-files.md.
 * A job's keys say what it runs, or are the names of the options. It all lives in the arena. */
#pragma once

#include "common/config_file.h"
#include "proto/job.pb-c.h"

/* Uses of options, in order. */
struct job_settings {
    size_t n_items;
    struct tg_setting *items;
};

struct job_entry {
    const char *name; /* may be NULL */
    size_t line;
    struct job_settings settings;
    Triga__JobSpec__Kind kind;
    size_t n_argv;
    ProtobufCBinaryData *argv; /* a command, or what would follow `triga infer` or `triga train` */
    size_t n_roles;
    Triga__Role **roles; /* the elastic ones last */
};

struct job_file {
    size_t n_jobs;
    struct job_entry *jobs;
};

/* The options must include `name` and `on`. Errors give the line. */
int job_file_read(struct job_file *file, const char *path, const struct tg_option *options,
                  struct tg_arena *arena, struct tg_error *err);
