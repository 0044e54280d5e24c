#include "agents/infer/peakshift/schedule.h"

#include <stdbool.h>

#include "agents/infer/peakshift/timing.h"
#include "common/macros.h"

enum {
    SHORTEST_BURST = 32, /* worth trying, to share a transfer evenly among its ports */

    /* The core compares counts modulo 2^16, so none may be stale. Its queues are far shorter than
     * this, so waiting for all but this many commands costs nothing. */
    LONGEST_LAG = 1024,

    /* A load waits for all of a tensor's stores before these, whatever they wrote. They are long
     * over by then, and looking through them would make a large batch slow to compile. */
    RECENT_STORES = 128,
};

/* How many commands each engine must have finished. */
struct waits {
    size_t counts[CORE_ENGINES];
};

void schedule_fini(struct schedule *schedule)
{
    TG_ARRAY_FREE(&schedule->descriptors);
    TG_ARRAY_FREE(&schedule->stores);
    for (int engine = 0; engine < CORE_ENGINES; engine++)
        TG_ARRAY_FREE(&schedule->ends[engine]);
}

struct schedule_mark schedule_mark(const struct schedule *schedule)
{
    struct schedule_mark mark = {schedule->descriptors.count, .progress = schedule->now};
    for (int engine = 0; engine < CORE_ENGINES; engine++)
        mark.commands[engine] = schedule->ends[engine].count;
    return mark;
}

void schedule_rewind(struct schedule *schedule, const struct schedule_mark *mark)
{
    schedule->descriptors.count = mark->descriptors;
    schedule->stores.count = mark->commands[CORE_STORE];
    schedule->now = mark->progress;
    for (int engine = 0; engine < CORE_ENGINES; engine++)
        schedule->ends[engine].count = mark->commands[engine];
}

/* When the engine has finished that many commands. */
static uint64_t finished(const struct schedule *schedule, int engine, size_t count)
{
    return count > 0 ? schedule->ends[engine].items[count - 1] : 0;
}

uint64_t schedule_end(const struct schedule *schedule)
{
    return finished(schedule, CORE_STORE, schedule->stores.count);
}

/* When the engine's next command could start. */
static uint64_t earliest(const struct schedule *schedule, int engine, const struct waits *waits)
{
    uint64_t start = TIMING_FIRST_DESCRIPTOR + schedule->descriptors.count * TIMING_DESCRIPTOR;
    start = TG_MAX(start, finished(schedule, engine, schedule->ends[engine].count));
    for (int other = 0; other < CORE_ENGINES; other++)
        start = TG_MAX(start, finished(schedule, other, waits->counts[other]) + TIMING_HANDOVER);
    return start;
}

/* Returns how many commands the engine has finished after this one. */
static size_t issue(struct schedule *schedule, int engine, union core_descriptor descriptor,
                    const struct waits *waits, uint64_t cycles)
{
    for (int other = 0; other < CORE_ENGINES; other++) {
        size_t issued = schedule->ends[other].count;
        size_t lag = TG_MIN(issued - waits->counts[other], LONGEST_LAG);
        descriptor.header.waits[other] = (uint16_t)(issued - lag);
    }
    uint64_t end = earliest(schedule, engine, waits) + cycles;
    TG_PUSH(&schedule->descriptors, descriptor);
    TG_PUSH(&schedule->ends[engine], end);
    return schedule->ends[engine].count;
}

static struct core_transfer transfer_of(const struct place *place, struct region region)
{
    uint32_t stride = (uint32_t)place->plane_words / CORE_BEAT_WORDS;
    uint32_t beats = (uint32_t)region.words / CORE_BEAT_WORDS;
    uint32_t runs = (uint32_t)region.planes;
    bool joins = beats == stride;
    return (struct core_transfer){
        .offset = place->offset + (uint32_t)region.first_plane * stride +
                  (uint32_t)region.first_word / CORE_BEAT_WORDS,
        .stride = stride,
        .last_beat = (joins ? runs * beats : beats) - 1,
        .last_run = (uint16_t)(joins ? 0 : runs - 1),
    };
}

/* Takes the length of burst that is quickest. */
static size_t issue_transfer(struct schedule *schedule, enum core_engine engine,
                             struct core_transfer transfer, const struct waits *waits)
{
    transfer.header.op = (uint8_t)(CORE_OP_FEATURES + engine);
    transfer.header.banks = (uint8_t)schedule->now.latest_bank[engine];
    transfer.last_burst_beat = (uint8_t)(schedule->burst_beats - 1);
    uint64_t cycles = timing_transfer(&transfer);

    for (int beats = schedule->burst_beats / 2; beats >= SHORTEST_BURST; beats /= 2) {
        struct core_transfer shorter = transfer;
        shorter.last_burst_beat = (uint8_t)(beats - 1);
        uint64_t shorter_cycles = timing_transfer(&shorter);
        if (shorter_cycles > cycles)
            break;
        if (shorter_cycles < cycles)
            transfer = shorter;
        cycles = shorter_cycles;
    }

    schedule->now.bytes[engine] +=
        (uint64_t)(transfer.last_run + 1U) * (transfer.last_beat + 1U) * CORE_BEAT_BYTES;
    return issue(schedule, engine, (union core_descriptor){.transfer = transfer}, waits, cycles);
}

static bool overlap(const struct region *a, const struct region *b)
{
    return a->first_plane < b->first_plane + b->planes &&
           b->first_plane < a->first_plane + a->planes &&
           a->first_word < b->first_word + b->words && b->first_word < a->first_word + a->words;
}

/* How many stores must have finished before the region is in memory. */
static size_t stores_before(const struct schedule *schedule, const struct place *place,
                            const struct region *region)
{
    for (size_t count = place->end_store; count > place->first_store; count--)
        if (overlap(&schedule->stores.items[count - 1], region) ||
            place->end_store - count == RECENT_STORES)
            return count;
    return 0;
}

/* The longest start of the region that is in memory by `time`, or as soon as any of it is. It is
 * whole planes, or a part of the only one, so that the rest follows it in the bank. */
static struct region ready_part(const struct schedule *schedule, const struct place *place,
                                struct region region, uint64_t time)
{
    struct region least = region;
    least.planes = 1;
    if (region.planes == 1)
        least.words = CORE_BEAT_WORDS;
    time = TG_MAX(time, finished(schedule, CORE_STORE, stores_before(schedule, place, &least)));

    struct region part = region;
    for (size_t count = place->end_store;
         count > place->first_store && finished(schedule, CORE_STORE, count) > time; count--) {
        const struct region *late = &schedule->stores.items[count - 1];
        if (!overlap(late, &part))
            continue;
        if (region.planes == 1)
            part.words = late->first_word - part.first_word;
        else
            part.planes = late->first_plane - part.first_plane;
    }
    return part;
}

/* Loads in several commands if the layer before is still storing, so that only the last part has
 * to wait for its last tile. */
static void fill(struct schedule *schedule, enum core_engine engine, struct bank *bank,
                 uint8_t ports)
{
    struct region rest = bank->region;
    int position = 0;
    while (rest.planes > 0) {
        struct waits waits = {.counts[CORE_COMPUTE] = bank->used};
        struct region part =
            ready_part(schedule, bank->place, rest, earliest(schedule, (int)engine, &waits));
        waits.counts[CORE_STORE] = stores_before(schedule, bank->place, &part);

        struct core_transfer transfer = transfer_of(bank->place, part);
        transfer.position = (uint16_t)(position / CORE_BEAT_WORDS);
        transfer.ports = ports;
        bank->filled = issue_transfer(schedule, engine, transfer, &waits);

        position += part.planes * part.words;
        if (part.words < rest.words) {
            rest.first_word += part.words;
            rest.words -= part.words;
        } else {
            rest.first_plane += part.planes;
            rest.planes -= part.planes;
        }
    }
}

static struct bank *next_bank(struct schedule *schedule, enum core_engine engine)
{
    schedule->now.latest_bank[engine] ^= 1;
    return &schedule->now.banks[engine][schedule->now.latest_bank[engine]];
}

void schedule_load(struct schedule *schedule, enum core_engine engine, const struct place *place,
                   struct region region, uint8_t ports)
{
    for (int i = 0; i < 2; i++) {
        const struct bank *bank = &schedule->now.banks[engine][i];
        if (bank->place == place && memcmp(&bank->region, &region, sizeof region) == 0) {
            schedule->now.latest_bank[engine] = i;
            return;
        }
    }
    struct bank *bank = next_bank(schedule, engine);
    bank->place = place;
    bank->region = region;
    fill(schedule, engine, bank, ports);
}

void schedule_forget(struct schedule *schedule, enum core_engine engine)
{
    schedule->now.banks[engine][0].place = NULL;
    schedule->now.banks[engine][1].place = NULL;
}

void schedule_layer(struct schedule *schedule, const struct core_layer *layer,
                    const struct core_add *add)
{
    for (int engine = 0; engine < CORE_STORE; engine++)
        schedule_forget(schedule, engine);
    schedule->now.layer = *layer;
    TG_PUSH(&schedule->descriptors, (union core_descriptor){.layer = *layer});
    if (add)
        TG_PUSH(&schedule->descriptors, (union core_descriptor){.add = *add});
}

void schedule_tile(struct schedule *schedule, struct core_tile tile, const struct place *place,
                   struct region region, uint8_t ports)
{
    struct progress *now = &schedule->now;
    struct bank *output = next_bank(schedule, CORE_STORE);
    size_t tiles = schedule->ends[CORE_COMPUTE].count + 1;

    struct waits waits = {0};
    tile.header = (struct core_header){.op = CORE_OP_TILE};
    for (int engine = 0; engine < CORE_COMPUTE; engine++) {
        if (engine == CORE_RESIDUALS && !(now->layer.flags & CORE_LAYER_ADDS))
            continue;
        struct bank *bank = &now->banks[engine][now->latest_bank[engine]];
        tile.header.banks |= (uint8_t)(now->latest_bank[engine] << engine);
        waits.counts[engine] = bank->filled;
        bank->used = tiles;
    }
    issue(schedule, CORE_COMPUTE, (union core_descriptor){.tile = tile}, &waits,
          timing_tile(&now->layer, &tile));

    struct core_transfer transfer = transfer_of(place, region);
    transfer.ports = ports;
    output->filled = issue_transfer(schedule, CORE_STORE, transfer,
                                    &(struct waits){.counts[CORE_COMPUTE] = tiles});
    TG_PUSH(&schedule->stores, region);
}
