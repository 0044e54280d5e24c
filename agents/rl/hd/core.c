#include "agents/rl/hd/core.h"

#include <errno.h>
#include <string.h>

#include "agents/rl/hd/command.h"
#include "common/alloc.h"
#include "common/macros.h"
#include "common/units.h"

/* The block has a region for each RAM, in their order, and then one for the program. */
enum {
    REGION_BYTES = HDQL_ROWS * HDQL_ROW_BYTES,
    PROGRAM_OFFSET = HDQL_RAMS * REGION_BYTES,
    BLOCK_BYTES = PROGRAM_OFFSET + REGION_BYTES,

    MAX_COMMANDS = REGION_BYTES / sizeof(union hdql_command),
    MAX_PAGES = HDQL_MAX_GROUPS * INTEGER_GROUP_INPUTS / HDQL_PAGE_INPUTS,
    MAX_CALL_COMMANDS = 2 * MAX_PAGES, /* No call adds more than a transition's two states. */

    /* On the reference bus, and generously: they only tell a slow run from one that has hung. */
    COMMAND_CYCLES = 64,
    BEAT_CYCLES = 3,
};

const struct design hdql_design = {
    .name = DESIGN_HDQL,
    .id = 0x31514448, /* "HDQ1" */
    .major_version = 1,
    .config = 0x042c8a10, /* the lanes, and the sizes in command.h */
};

struct hdql_core {
    struct board *board;
    struct integer_model *model;
    struct hdql_counts counts;

    /* Of the program that has yet to run. Invariant: it has room for another call. */
    size_t command_count;
    uint64_t expected_cycles;
};

int hdql_core_check(const struct integer_settings *settings, struct tg_error *err)
{
    if (settings->groups > HDQL_MAX_GROUPS || settings->actions > HDQL_MAX_ACTIONS)
        return tg_fail(err, EINVAL, "the FPGA's core takes up to %d observations and %d actions",
                       HDQL_MAX_GROUPS * INTEGER_GROUP_INPUTS, HDQL_MAX_ACTIONS);
    size_t chunks = HDQL_ROWS / TG_MAX(settings->groups, settings->actions);
    chunks = TG_MIN(chunks, (size_t)HDQL_MAX_CHUNKS);
    if (settings->chunks > chunks)
        return tg_fail(
            err, EINVAL,
            "the FPGA's core has room for %zu dimensions of this task; lower --dimensions",
            chunks * INTEGER_LANES);
    return 0;
}

static size_t offset_of(enum hdql_ram ram)
{
    return (size_t)ram * REGION_BYTES;
}

static size_t readout_bytes(const struct hdql_core *core)
{
    return integer_readout_count(&core->model->settings) * sizeof(int32_t);
}

static void add(struct hdql_core *core, union hdql_command command, uint64_t cycles)
{
    size_t offset = PROGRAM_OFFSET + core->command_count++ * sizeof command;
    memcpy(core->board->memory + offset, &command, sizeof command);
    core->expected_cycles += COMMAND_CYCLES + cycles;
}

static void begin_program(struct hdql_core *core)
{
    const struct integer_settings *settings = &core->model->settings;
    struct hdql_configure configure = {
        .op = HDQL_CONFIGURE,
        .last_group = (uint8_t)(settings->groups - 1),
        .last_action = (uint8_t)(settings->actions - 1),
        .shift = (uint8_t)settings->shift,
        .last_chunk = (uint32_t)(settings->chunks - 1),
        .discount = settings->discount,
        .rate = settings->rate,
    };
    core->command_count = 0;
    core->expected_cycles = 0;
    add(core, (union hdql_command){.configure = configure}, 0);
}

/* Between `ram` and the region of `region`. */
static void add_copy(struct hdql_core *core, enum hdql_op op, enum hdql_ram ram,
                     enum hdql_ram region, size_t bytes)
{
    uint32_t beats = (uint32_t)(bytes / HDQL_BEAT_BYTES);
    struct hdql_copy copy = {
        .op = op,
        .ram = ram,
        .offset = (uint32_t)(offset_of(region) / HDQL_BEAT_BYTES),
        .last_beat = beats - 1,
    };
    add(core, (union hdql_command){.copy = copy}, (uint64_t)beats * BEAT_CYCLES);
}

/* The command brings the state's last page, and any others go ahead of it. */
static void add_look(struct hdql_core *core, struct hdql_look look, const int16_t *state)
{
    const struct integer_settings *settings = &core->model->settings;
    size_t left = settings->groups * INTEGER_GROUP_INPUTS;
    for (; left > HDQL_PAGE_INPUTS; left -= HDQL_PAGE_INPUTS) {
        struct hdql_look observe = {.op = HDQL_OBSERVE, .page = look.page++};
        memcpy(observe.inputs, state, sizeof observe.inputs);
        add(core, (union hdql_command){.look = observe}, 0);
        state += HDQL_PAGE_INPUTS;
    }
    memcpy(look.inputs, state, left * sizeof *state);
    size_t passes = look.op == HDQL_LEARN ? 2 : settings->actions;
    add(core, (union hdql_command){.look = look},
        settings->chunks * (settings->groups + passes - 1));
}

static int run(struct hdql_core *core, struct tg_error *err)
{
    struct board *board = core->board;
    struct driver_program program = {
        .block_bytes = BLOCK_BYTES,
        .offset = PROGRAM_OFFSET,
        .bytes = core->command_count * sizeof(union hdql_command),
    };
    if (driver_send(board, program.offset, program.bytes, err) < 0)
        return -1;
    driver_start(board, &program);
    if (driver_finish(board, core->expected_cycles, err) < 0)
        return -1;
    core->counts.cycles += driver_read(board, REG_CYCLES);
    core->counts.updates += driver_read(board, HDQL_REG_UPDATES);
    begin_program(core);
    return 0;
}

static int keep_room(struct hdql_core *core, struct tg_error *err)
{
    return core->command_count + MAX_CALL_COMMANDS > MAX_COMMANDS ? run(core, err) : 0;
}

static int put(struct hdql_core *core, enum hdql_ram ram, const void *data, size_t bytes,
               struct tg_error *err)
{
    memcpy(core->board->memory + offset_of(ram), data, bytes);
    add_copy(core, HDQL_LOAD, ram, ram, bytes);
    return driver_send(core->board, offset_of(ram), bytes, err);
}

static int get(struct hdql_core *core, enum hdql_ram ram, void *data, size_t bytes,
               struct tg_error *err)
{
    if (driver_receive(core->board, offset_of(ram), bytes, err) < 0)
        return -1;
    memcpy(data, core->board->memory + offset_of(ram), bytes);
    return 0;
}

/* What is queued would only be overwritten, and a refresh in it would spoil a region: it goes. */
int hdql_core_send(struct hdql_core *core, struct tg_error *err)
{
    const struct integer_model *model = core->model;
    size_t weight_bytes = integer_weight_count(&model->settings) * sizeof(int16_t);
    begin_program(core);
    if (put(core, HDQL_WEIGHTS, model->weights, weight_bytes, err) < 0 ||
        put(core, HDQL_CURRENT, model->current, readout_bytes(core), err) < 0 ||
        put(core, HDQL_TARGET, model->target, readout_bytes(core), err) < 0)
        return -1;
    return run(core, err);
}

int hdql_core_fetch(struct hdql_core *core, struct tg_error *err)
{
    size_t bytes = readout_bytes(core);
    add_copy(core, HDQL_STORE, HDQL_CURRENT, HDQL_CURRENT, bytes);
    add_copy(core, HDQL_STORE, HDQL_TARGET, HDQL_TARGET, bytes);
    if (run(core, err) < 0 || get(core, HDQL_CURRENT, core->model->current, bytes, err) < 0)
        return -1;
    return get(core, HDQL_TARGET, core->model->target, bytes, err);
}

int hdql_core_choose(struct hdql_core *core, const int16_t *state, struct integer_choice *choice,
                     struct tg_error *err)
{
    add_look(core, (struct hdql_look){.op = HDQL_CHOOSE}, state);
    add_copy(core, HDQL_STORE, HDQL_RESULT_LIST, HDQL_RESULT_LIST, HDQL_BEAT_BYTES);
    if (run(core, err) < 0 || get(core, HDQL_RESULT_LIST, choice, sizeof *choice, err) < 0)
        return -1;
    if (choice->action >= core->model->settings.actions)
        return tg_fail(err, ENODEV, "the FPGA's core chose an action that does not exist");
    return 0;
}

int hdql_core_learn(struct hdql_core *core, const struct integer_transition *transition,
                    struct tg_error *err)
{
    if (!transition->terminated)
        add_look(core, (struct hdql_look){.op = HDQL_FORESEE}, transition->after);
    struct hdql_look learn = {
        .op = HDQL_LEARN,
        .terminated = transition->terminated,
        .first_row = (uint32_t)(transition->action * core->model->settings.chunks),
        .reward = transition->reward,
    };
    add_look(core, learn, transition->before);
    return keep_room(core, err);
}

/* It is rare enough to go through memory, which spares the core a path from one RAM to the other.
 */
int hdql_core_refresh(struct hdql_core *core, struct tg_error *err)
{
    add_copy(core, HDQL_STORE, HDQL_CURRENT, HDQL_TARGET, readout_bytes(core));
    add_copy(core, HDQL_LOAD, HDQL_TARGET, HDQL_TARGET, readout_bytes(core));
    return keep_room(core, err);
}

struct hdql_counts hdql_core_counts(const struct hdql_core *core)
{
    return core->counts;
}

static int prepare(struct hdql_core *core, struct tg_error *err)
{
    if (core->board->memory_bytes < BLOCK_BYTES)
        return tg_fail(err, ENODEV, "the board's DMA buffer is smaller than %s; enlarge it",
                       tg_size_text(BLOCK_BYTES).text);

    /* The whole block, or a dirty line of an earlier user's could later land on a result. */
    if (driver_send(core->board, 0, BLOCK_BYTES, err) < 0)
        return -1;
    return hdql_core_send(core, err);
}

struct hdql_core *hdql_core_open(const struct board_spec *spec, struct integer_model *model,
                                 struct tg_error *err)
{
    struct hdql_core *core = TG_NEW(struct hdql_core);
    core->model = model;
    core->board = driver_open(spec, &hdql_design, err);
    if (core->board && prepare(core, err) == 0)
        return core;
    hdql_core_close(core);
    return NULL;
}

void hdql_core_close(struct hdql_core *core)
{
    if (core)
        driver_close(core->board);
    free(core);
}
