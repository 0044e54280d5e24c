/* metrics_snapshot.h - what the daemon knows at one instant beyond what triga.db holds.
 * The fields are named after the columns of metrics-1.sql. Unknown is NAN or NULL. */
#pragma once

#include "common/array.h"
#include "db/sql.h"

struct metrics_node {
    const char *name;
    const char *state;
    bool drained;
    const char *note;
    const char *labels;
    const char *version;
    uint32_t attempts;
    uint64_t booked_memory_bytes;
    double ends_at;
};

struct metrics_device {
    const char *node;
    const char *name;
    const char *type;
    const char *model;
    bool simulated;
    double capacity;
    uint64_t memory_bytes; /* 0 if unknown */
    const char *fault;
    double booked;
    double read_at;
    double utilisation;
    double used_memory_bytes;
    double power_w;
    double temperature_c;
};

/* Each list of these in a snapshot uses the id and one group of fields. */
struct metrics_job {
    uint64_t id;

    const char *reason;
    const char *explanation;
    double predicted_s; /* for each task */

    uint32_t position;
    double expected_start_at;

    double progress;
    double expected_end_at;
};

struct metrics_value {
    uint64_t job;
    uint32_t task;
    const char *name;
    double step;
    double at;
    double value;
};

/* One turn of the daemon's loop that had a scheduling pass. */
struct metrics_dispatch {
    double at;
    double pass_s;
    double seconds; /* from the start of the pass to the end of the commit */
    uint32_t starts;
};

/* A zeroed snapshot is empty. */
struct metrics_snapshot {
    double now; /* on the cluster clock */
    double updated_at;
    const char *version;
    const char *policy;

    TG_ARRAY(struct metrics_node) nodes; /* These two are whole. */
    TG_ARRAY(struct metrics_device) devices;

    TG_ARRAY(struct metrics_job) running;
    TG_ARRAY(struct metrics_job) waiting; /* some of those that do */
    TG_ARRAY(struct metrics_job) line;    /* replaces the last one, if `has_line` */
    bool has_line;

    /* Since the last snapshot. */
    TG_ARRAY(uint64_t) touched; /* jobs that changed without an attempt or an end */
    TG_ARRAY(struct metrics_value) values;
    TG_ARRAY(struct metrics_dispatch) dispatches;

    struct tg_arena arena; /* holds the strings */
};

void metrics_snapshot_fini(struct metrics_snapshot *snapshot); /* Leaves it empty. */

/* For metrics.c. The first comes before jobs are copied, and the second after. That one
 * skips the nodes and devices that are as in `last`, which was written before or else is empty. */
void metrics_write_news(struct sql *db, const struct metrics_snapshot *snapshot);
void metrics_write_present(struct sql *db, const struct metrics_snapshot *snapshot,
                           const struct metrics_snapshot *last);
