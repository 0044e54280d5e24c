/* Chooses each stage's ports by rule, and its tiling by trial against the cycle model.
 *
 * A stage is judged together with the one after it, because most of what a tiling can win or lose
 * is at their border: whether the next stage's first tile can be loaded while this one's last is
 * computed. The knobs are turned one at a time. The second sweep knows how the later stage is cut.
 */
#include "agents/infer/peakshift/tiling.h"

#include "common/macros.h"

enum {
    SWEEPS = 2,
    PORT_BYTES_PER_CYCLE = 7,

    /* Besides its time, fetching again costs energy and the bandwidth of the ARM. */
    REFETCHED_BYTES_PER_CYCLE = 4,
};

static const int knob_limits[TILING_KNOBS] = {
    [TILING_HOLD_WEIGHTS] = 1, [TILING_PIECE] = 3, [TILING_RAMP] = 4,
    [TILING_GROWTH] = 3,       [TILING_GROUP] = 2, [TILING_TILE] = 5,
};

/* HP1 and HP2 share a port of the DDR controller, so the heaviest streams begin with HP0 and HP3.
 * The descriptors come through HP2. */
static const uint8_t output_ports[CORE_PORTS] = {0x1, 0x9, 0xb, 0xf};

/* A stream takes no more ports than it needs to keep up, since all share the memory's bandwidth:
 * a store that hurries only slows the loads that the array is waiting for. */
static struct peakshift_ports allocate_ports(const struct kernel *kernel)
{
    uint64_t output_bytes = layout_bytes(&kernel->out);
    uint64_t results = output_bytes / CORE_LANES / CORE_PIXELS;
    uint64_t cycles = TG_MAX(results * (uint64_t)kernel->steps,
                             layout_bytes(&kernel->in) / 2 / PORT_BYTES_PER_CYCLE);
    uint64_t one_port = cycles * PORT_BYTES_PER_CYCLE + 1;

    bool lends_port = kernel->add && kernel_weight_bytes(kernel) < one_port;
    return (struct peakshift_ports){
        .features = 0x9,
        .weights = lends_port ? 0x2 : 0x6,
        .residuals = kernel->add ? 0x4 : 0,
        .outputs = output_ports[TG_CLAMP(output_bytes / one_port, 1, CORE_PORTS - 1)],
    };
}

static void prepare(struct stage *stage, const struct peakshift_options *options)
{
    enum peakshift_order order = options->order;
    const struct kernel *kernel = &stage->kernel;
    stage->naive =
        order == PEAKSHIFT_ORDER_NAIVE_FEATURES || order == PEAKSHIFT_ORDER_NAIVE_WEIGHTS;
    stage->knobs[TILING_HOLD_WEIGHTS] =
        order == PEAKSHIFT_ORDER_SHIFTING
            ? kernel_weight_bytes(kernel) > layout_bytes(&kernel->in)
            : order == PEAKSHIFT_ORDER_HOLD_WEIGHTS || order == PEAKSHIFT_ORDER_NAIVE_WEIGHTS;

    bool fixed = options->ports.features != 0;
    stage->ports = fixed ? options->ports : allocate_ports(kernel);
    stage->last_output_ports = fixed ? options->ports.outputs : output_ports[CORE_PORTS - 1];
}

static uint64_t cost(const struct stage *stages, size_t count, struct schedule *schedule)
{
    struct schedule_mark mark = schedule_mark(schedule);
    uint64_t refetched = 0;
    for (size_t i = 0; i < count; i++)
        refetched += tiling_schedule(&stages[i], schedule);
    uint64_t end = schedule_end(schedule);
    schedule_rewind(schedule, &mark);
    return end + refetched / REFETCHED_BYTES_PER_CYCLE;
}

/* Sets the first stage's knob to its best value, and returns the cost with that. */
static uint64_t turn(struct stage *stages, size_t count, struct schedule *schedule, int knob,
                     uint64_t least)
{
    int *value = &stages->knobs[knob];
    int was = *value;
    int best = was;
    for (*value = 0; *value <= knob_limits[knob]; ++*value) {
        uint64_t trial = *value == was ? least : cost(stages, count, schedule);
        if (trial < least) {
            least = trial;
            best = *value;
        }
    }
    *value = best;
    return least;
}

static void tune(struct stage *stages, size_t count, struct schedule *schedule, bool may_shift)
{
    int first_knob = may_shift && !stages->kernel.depthwise ? TILING_HOLD_WEIGHTS : TILING_PIECE;
    uint64_t least = cost(stages, count, schedule);
    for (uint64_t before = UINT64_MAX; least < before;) {
        before = least;
        for (int knob = TILING_KNOBS - 1; knob >= first_knob; knob--)
            least = turn(stages, count, schedule, knob, least);
    }
}

void tiling_plan(struct stage *stages, size_t count, const struct peakshift_options *options)
{
    for (size_t i = 0; i < count; i++)
        prepare(&stages[i], options);

    for (int sweep = 0; sweep < SWEEPS && !options->sketch; sweep++) {
        struct schedule schedule = {.burst_beats = options->burst_beats};
        for (size_t i = 0; i < count; i++) {
            tune(&stages[i], TG_MIN(count - i, 2), &schedule,
                 options->order == PEAKSHIFT_ORDER_SHIFTING);
            tiling_schedule(&stages[i], &schedule);
        }
        schedule_fini(&schedule);
    }
}
