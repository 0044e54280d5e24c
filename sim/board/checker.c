#include "sim/board/checker.h"

#include <string.h>

enum {
    BURST_INCR = 1,
    PAGE_BYTES = 4096,
};

static bool same_command(const struct axi_command *a, const struct axi_command *b)
{
    return a->address == b->address && a->length == b->length && a->size == b->size &&
           a->burst == b->burst;
}

static const char *watch_command(struct axi_command *held, const struct axi_command *now,
                                 bool ready)
{
    if (!now->valid)
        return held->valid ? "an address was withdrawn before it was taken" : NULL;
    if (held->valid && !same_command(held, now))
        return "an address changed before it was taken";
    *held = *now;
    held->valid = !ready;

    if (now->burst != BURST_INCR || 1 << now->size != AXI_BEAT_BYTES)
        return "a burst is not an incrementing one of whole beats";
    if (now->address % AXI_BEAT_BYTES != 0)
        return "a burst is not aligned to a beat";
    if (now->address % PAGE_BYTES + (now->length + 1U) * AXI_BEAT_BYTES > PAGE_BYTES)
        return "a burst crosses a 4 KiB boundary";
    return NULL;
}

static const char *watch_beat(struct axi_write_beat *held, const struct axi_write_beat *now,
                              bool ready)
{
    if (!now->valid)
        return held->valid ? "write data was withdrawn before it was taken" : NULL;
    if (held->valid && (held->last != now->last || held->strobes != now->strobes ||
                        memcmp(held->data, now->data, AXI_BEAT_BYTES) != 0))
        return "write data changed before it was taken";
    *held = *now;
    held->valid = !ready;
    return NULL;
}

const char *checker_watch(struct checker *checker, const struct axi_master *master,
                          const struct axi_slave *slave)
{
    const char *broken = watch_command(&checker->ar, &master->ar, slave->arready);
    if (!broken)
        broken = watch_command(&checker->aw, &master->aw, slave->awready);
    if (!broken)
        broken = watch_beat(&checker->w, &master->w, slave->wready);
    return broken;
}
