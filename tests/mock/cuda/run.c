/* Blocks, warps and their branches. Of a warp's lanes, those that are furthest behind run first, so
 * that they meet again soon. */
#include <limits.h>

#include "common/macros.h"
#include "tests/mock/cuda/ptx.h"

#define ALL_LANES UINT32_MAX

struct warp {
    int index;
    const struct ptx_instruction *code;
    ptx_register *registers;
    uint32_t alive;
    uint32_t waiting; /* for the rest of the warp */
    int places[WARP];
    bool is_at_barrier;
};

static void move_lanes(struct warp *warp, uint32_t lanes, int place)
{
    EACH_LANE ()
        if (lanes >> lane & 1)
            warp->places[lane] = place;
}

static uint32_t guarded(const struct warp *warp, const struct ptx_instruction *in, uint32_t lanes)
{
    if (!in->guard)
        return lanes;
    uint32_t truths = 0;
    EACH_LANE ()
        truths |= (uint32_t)(warp->registers[in->guard][lane] & 1) << lane;
    return lanes & (in->is_negated ? ~truths : truths);
}

static bool needs_whole_warp(const struct ptx_instruction *in)
{
    return in->op == OP_bar || in->op == OP_mma || in->op == OP_shfl;
}

static bool execute(struct warp *warp, const struct ptx_instruction *in, uint32_t lanes)
{
    if (needs_whole_warp(in) && lanes != ALL_LANES)
        return ptx_fault("only part of a warp takes part");
    warp->is_at_barrier = in->op == OP_bar;
    if (needs_whole_warp(in))
        return warp->is_at_barrier || ptx_collective(in, warp->registers);
    if (in->op == OP_ld || in->op == OP_st)
        return memory_access(in, warp->registers, lanes, warp->index);
    return ptx_compute(in, warp->registers, lanes);
}

/* Until they part, wait, end or catch up with those at `stop`. */
static bool run_lanes(struct warp *warp, uint32_t lanes, int place, int stop)
{
    while (lanes && place < stop && !warp->is_at_barrier) {
        const struct ptx_instruction *in = &warp->code[place];
        uint32_t active = guarded(warp, in, lanes);
        if (needs_whole_warp(in) && lanes != warp->alive) {
            warp->waiting |= lanes;
            break;
        }
        place++;
        if (in->op == OP_ret) {
            warp->alive &= ~active;
            lanes &= ~active;
        } else if (in->op == OP_bra && active == lanes) {
            place = (int)in->offset;
        } else if (in->op == OP_bra && active) {
            move_lanes(warp, active, (int)in->offset);
            lanes &= ~active;
            break;
        } else if (in->op != OP_bra && active && !execute(warp, in, active)) {
            return ptx_fault("at %s", in->text);
        }
    }
    move_lanes(warp, lanes, place);
    return true;
}

static int lowest_place(const struct warp *warp, uint32_t lanes)
{
    int lowest = INT_MAX;
    EACH_LANE ()
        if (lanes >> lane & 1)
            lowest = TG_MIN(lowest, warp->places[lane]);
    return lowest;
}

/* To its next barrier, or its end. */
static bool run_warp(struct warp *warp)
{
    warp->is_at_barrier = false;
    while (warp->alive && !warp->is_at_barrier) {
        uint32_t ready = warp->alive & ~warp->waiting;
        int place = lowest_place(warp, ready ? ready : warp->alive);
        uint32_t lanes = 0;
        EACH_LANE ()
            lanes |= (uint32_t)(warp->places[lane] == place) << lane;
        lanes &= warp->alive;
        if (!ready && lanes != warp->alive)
            return ptx_fault("a warp's lanes wait in different places");
        warp->waiting &= ~lanes;
        if (!run_lanes(warp, lanes, place, lowest_place(warp, ready & ~lanes)))
            return false;
    }
    return true;
}

static ptx_register *registers_of(struct cuda_function *function, int warp)
{
    if (function->registers[warp])
        return function->registers[warp];
    ptx_register *registers = tg_calloc((size_t)function->register_count, sizeof *registers);
    TG_FOREACH (constant, &function->constants)
        EACH_LANE ()
            registers[constant->place][lane] = constant->value;
    function->registers[warp] = registers;
    return registers;
}

static struct warp start_warp(const struct ptx_launch *launch, uint64_t block, int index)
{
    struct warp warp = {.index = index, .code = launch->function->code.items};
    warp.registers = registers_of(launch->function, index);
    unsigned blocks[3];
    for (int axis = 0; axis < 3; axis++) {
        blocks[axis] = (unsigned)(block % launch->grid[axis]);
        block /= launch->grid[axis];
    }
    EACH_LANE () {
        unsigned thread = (unsigned)(index * WARP + lane);
        for (int axis = 0; axis < 3; axis++) {
            warp.registers[REGISTER_TID + axis][lane] = thread % launch->block[axis];
            warp.registers[REGISTER_NTID + axis][lane] = launch->block[axis];
            warp.registers[REGISTER_CTAID + axis][lane] = blocks[axis];
            warp.registers[REGISTER_NCTAID + axis][lane] = launch->grid[axis];
            thread /= launch->block[axis];
        }
        warp.alive |= (uint32_t)(thread == 0) << lane;
    }
    return warp;
}

static bool run_block(const struct ptx_launch *launch, uint64_t block)
{
    struct warp warps[MOST_WARPS];
    int count = (int)(launch->block[0] * launch->block[1] * launch->block[2] + WARP - 1) / WARP;
    for (int i = 0; i < count; i++)
        warps[i] = start_warp(launch, block, i);
    memory_begin_block();
    for (;;) {
        int at_barrier = 0;
        for (int i = 0; i < count; i++) {
            if (!run_warp(&warps[i]))
                return false;
            at_barrier += warps[i].is_at_barrier;
        }
        if (at_barrier < count)
            return at_barrier == 0 || ptx_fault("only part of a block comes to a barrier");
        memory_pass_barrier();
    }
}

/* Backwards, so that a block which writes past its part spoils one that is finished. */
bool ptx_run(const struct ptx_launch *launch)
{
    memory_begin_launch(launch);
    for (uint64_t block = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
         block-- > 0;)
        if (!run_block(launch, block))
            return ptx_fault("in %s", launch->function->name);
    return true;
}
