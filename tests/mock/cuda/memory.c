/* The GPU's memories, and the checks on each access. Allocation n has the addresses from n << 40
 * on, so that nothing lies near it and the host cannot follow them. */
#include <inttypes.h>

#include "tests/mock/cuda/ptx.h"

enum {
    ALLOCATION_BITS = 40,
    SEVERAL_WARPS = -1,
    RECENT_PLACES = 8,
};

struct allocation {
    uint8_t *bytes;
    uint32_t *writers; /* for each byte, the copy or launch that last wrote it; or 0 */
    size_t size;
};

/* Phases lie between barriers. */
struct shared_byte {
    uint64_t write_phase;
    uint64_t read_phase;
    int writer;
    int reader;
};

static struct allocation allocations[1024];
static uint32_t writer;
static const struct ptx_launch *current;

static uint8_t shared[SHARED_ADDRESSES];
static struct shared_byte shared_uses[SHARED_ADDRESSES];
static uint64_t phase;
static uint64_t first_phase; /* of this block */

#define ALLOCATION_COUNT (sizeof allocations / sizeof *allocations)

uint64_t memory_allocate(size_t size)
{
    for (uint64_t n = 1; n < ALLOCATION_COUNT; n++) {
        if (allocations[n].bytes)
            continue;
        allocations[n] =
            (struct allocation){tg_calloc(size, 1), tg_calloc(size, sizeof(uint32_t)), size};
        return n << ALLOCATION_BITS;
    }
    return 0;
}

static struct allocation *allocation_at(uint64_t address)
{
    uint64_t n = address >> ALLOCATION_BITS;
    return &allocations[n < ALLOCATION_COUNT ? n : 0];
}

static uint64_t offset_of(uint64_t address)
{
    return address % (UINT64_C(1) << ALLOCATION_BITS);
}

bool memory_release(uint64_t address)
{
    struct allocation *allocation = allocation_at(address);
    if (!allocation->bytes || offset_of(address) != 0)
        return ptx_fault("%#" PRIx64 " was not allocated", address);
    free(allocation->bytes);
    free(allocation->writers);
    *allocation = (struct allocation){0};
    return true;
}

size_t memory_in_use(void)
{
    size_t total = 0;
    for (size_t n = 0; n < ALLOCATION_COUNT; n++)
        total += allocations[n].size;
    return total;
}

static uint8_t *refuse(const char *why, uint64_t address)
{
    ptx_fault("%#" PRIx64 " %s", address, why);
    return NULL;
}

static uint8_t *reach_global(uint64_t address, size_t size, bool writes, bool is_cached)
{
    const struct allocation *allocation = allocation_at(address);
    uint64_t offset = offset_of(address);
    if (offset + size > allocation->size)
        return refuse("is out of bounds", address);
    for (uint32_t *at = allocation->writers + offset; size > 0; size--, at++) {
        if (writes)
            *at = writer;
        else if (*at == 0)
            return refuse("was never written", address);
        else if (is_cached && *at == writer)
            return refuse("was written by the launch that reads it as constant", address);
    }
    return allocation->bytes + offset;
}

bool memory_copy(uint64_t address, void *host, size_t size, bool writes)
{
    writer++;
    uint8_t *device = reach_global(address, size, writes, false);
    if (device)
        memcpy(writes ? device : host, writes ? host : device, size);
    return device != NULL;
}

void memory_begin_launch(const struct ptx_launch *launch)
{
    writer++;
    current = launch;
}

void memory_begin_block(void)
{
    first_phase = ++phase;
}

void memory_pass_barrier(void)
{
    phase++;
}

static uint8_t *reach_shared(uint64_t address, size_t size, bool writes, int warp)
{
    uint64_t end = address < DYNAMIC_SHARED ? current->function->shared_bytes
                                            : DYNAMIC_SHARED + current->shared_bytes;
    if (address + size > end)
        return refuse("is outside shared memory", address);
    for (struct shared_byte *use = shared_uses + address; size > 0; size--, use++) {
        bool others_read = use->read_phase == phase && use->reader != warp;
        if ((use->write_phase == phase && use->writer != warp) || (writes && others_read))
            return refuse("of shared memory is in a race", address);
        if (writes) {
            use->write_phase = phase;
            use->writer = warp;
        } else if (use->write_phase < first_phase) {
            return refuse("of shared memory was never written", address);
        } else {
            use->read_phase = phase;
            use->reader = others_read ? SEVERAL_WARPS : warp;
        }
    }
    return shared + address;
}

static uint8_t *reach(const struct ptx_instruction *in, uint64_t address, size_t size, int warp)
{
    bool writes = in->op == OP_st;
    if ((address & (size - 1)) != 0)
        return refuse("is misaligned", address);
    if (HAS(in, param))
        return address < PARAMETER_BYTES && address + size <= current->function->parameter_bytes
                   ? (uint8_t *)current->parameters + address
                   : refuse("is outside the parameters", address);
    if (HAS(in, shared))
        return reach_shared((uint32_t)address, size, writes, warp);
    if (!HAS(in, global) && address - SHARED_WINDOW < SHARED_ADDRESSES)
        return reach_shared(address - SHARED_WINDOW, size, writes, warp);
    return reach_global(address, size, writes, HAS(in, nc));
}

static uint64_t read_element(const uint8_t *bytes, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

/* Lanes often read the same place, and the checks are slow, so those of recent places are kept. */
bool memory_access(const struct ptx_instruction *in, ptx_register *registers, uint32_t lanes,
                   int warp)
{
    bool writes = in->op == OP_st;
    size_t count = (size_t)in->operand_count - 1;
    struct ptx_type type = in->types[0];
    size_t width = type.bits / 8U;
    const uint64_t *bases = registers[in->operands[writes ? 0 : count]];
    uint64_t offset = (uint64_t)in->offset;
    uint64_t *values[MOST_OPERANDS];
    for (size_t i = 0; i < count; i++)
        values[i] = registers[in->operands[writes + i]];
    struct {
        uint64_t address;
        uint8_t *bytes;
    } recent[RECENT_PLACES] = {0};

    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        uint64_t address = bases[lane] + offset;
        size_t slot = address / 16 % RECENT_PLACES;
        if (!recent[slot].bytes || recent[slot].address != address)
            recent[slot].bytes = reach(in, address, count * width, warp);
        recent[slot].address = address;
        uint8_t *bytes = recent[slot].bytes;
        if (!bytes)
            return false;
        if (writes)
            for (size_t i = 0; i < count; i++)
                memcpy(bytes + i * width, &values[i][lane], width);
        else if (type.kind == 'f' && width == sizeof(uint32_t)) /* most of training's loads */
            for (size_t i = 0; i < count; i++)
                values[i][lane] = ((const uint32_t *)bytes)[i];
        else
            for (size_t i = 0; i < count; i++)
                values[i][lane] = ptx_extend(read_element(bytes + i * width, width), type);
    }
    return true;
}
