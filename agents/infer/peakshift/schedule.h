/* schedule.h - a program while it is being written: its descriptors, what each waits for, what the
 * RAM banks hold, and when each command is predicted to end.
 *
 * The engines run ahead of each other as far as the waits allow, from one layer into the next. So
 * nothing here prefetches on purpose: a load simply waits for no more than a free bank and the
 * stores that it reads. A store never waits to overwrite memory, because it follows its own tile,
 * and so every load of an earlier layer. */
#pragma once

#include "agents/infer/peakshift/descriptor.h"
#include "common/array.h"

/* A part of a tensor. Its words begin and end on a beat. */
struct region {
    int first_plane;
    int planes;
    int first_word;
    int words;
};

/* A tensor in memory, or a kernel's weights as one plane. */
struct place {
    uint32_t offset; /* in beats */
    int plane_words;
    size_t first_store; /* those that write it, once they are scheduled */
    size_t end_store;
};

struct bank {
    const struct place *place; /* with `region`: what it holds, or NULL */
    struct region region;
    size_t filled; /* how many commands its engine has finished once it is full, or empty again */
    size_t used;   /* likewise for the tiles, once the last that reads it is over */
};

/* All that a trial changes, apart from the arrays' lengths. */
struct progress {
    struct bank banks[CORE_COMPUTE][2];
    int latest_bank[CORE_COMPUTE];
    struct core_layer layer;
    uint64_t bytes[CORE_COMPUTE];
};

/* Zeroed but for burst_beats, it is empty. */
struct schedule {
    int burst_beats;
    TG_ARRAY(union core_descriptor) descriptors;
    TG_ARRAY(uint64_t) ends[CORE_ENGINES]; /* the cycle of each command's end */
    TG_ARRAY(struct region) stores;
    struct progress now;
};

struct schedule_mark {
    size_t descriptors;
    size_t commands[CORE_ENGINES];
    struct progress progress;
};

void schedule_fini(struct schedule *schedule);

struct schedule_mark schedule_mark(const struct schedule *schedule);
void schedule_rewind(struct schedule *schedule, const struct schedule_mark *mark);

/* The cycle by which everything so far is stored. */
uint64_t schedule_end(const struct schedule *schedule);

/* Begins a layer, with every bank's contents forgotten. `add` may be NULL. */
void schedule_layer(struct schedule *schedule, const struct core_layer *layer,
                    const struct core_add *add);

/* Makes the next load of that RAM fetch, even what a bank still holds. */
void schedule_forget(struct schedule *schedule, enum core_engine engine);

/* Puts the region at the start of a bank, unless one holds it. The next tile reads that bank. */
void schedule_load(struct schedule *schedule, enum core_engine engine, const struct place *place,
                   struct region region, uint8_t ports);

/* Computes a tile, whose header is filled in here, and stores it as that region. */
void schedule_tile(struct schedule *schedule, struct core_tile tile, const struct place *place,
                   struct region region, uint8_t ports);
