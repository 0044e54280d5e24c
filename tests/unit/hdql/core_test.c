/* The RTL against the integer model, through the driver and the simulated board. */
#include <errno.h>
#include <string.h>

#include "common/macros.h"
#include "common/rng.h"
#include "tests/unit/hdql/rig.h"

static struct tg_error err;

TestSuite(core, .timeout = TIMEOUT_S);

static struct hdql_counts compare(const struct board_spec *spec, struct integer_settings settings,
                                  size_t calls, uint64_t seed)
{
    struct hdql_counts counts;
    cr_assert_eq(hdql_core_check(&settings, &err), 0, "%s", err.message);
    cr_assert_eq(hdql_compare(spec, &settings, calls, seed, &counts, &err), 0,
                 "seed %u, %zu chunks, %zu groups, %zu actions: %s", (unsigned)seed,
                 settings.chunks, settings.groups, settings.actions, err.message);
    return counts;
}

/* Often 1, where one pass follows another most closely. */
static size_t draw_size(struct tg_rng *rng, uint32_t most)
{
    return 1 + tg_rng_below(rng, 1 + tg_rng_below(rng, most));
}

static uint32_t draw_ratio(struct tg_rng *rng)
{
    uint32_t most = (1U << INTEGER_RATIO_BITS) - 1;
    return tg_rng_below(rng, 8) == 0 ? most : tg_rng_below(rng, most);
}

static void compare_at_random(const char *board, uint64_t first_seed)
{
    const char *factor = getenv("SEED_FACTOR");
    uint64_t count = 20 * (factor ? strtoull(factor, NULL, 10) : 1);
    struct board_spec spec = board_named(board);
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        struct tg_rng rng = tg_rng_seeded(seed);
        struct integer_settings settings = {.chunks = draw_size(&rng, 8)};
        settings.groups = draw_size(&rng, seed % 4 ? 4 : HDQL_MAX_GROUPS);
        settings.actions = draw_size(&rng, 6);
        settings.shift = 2 + tg_rng_below(&rng, seed % 4 == 1 ? 30 : 14);
        settings.discount = draw_ratio(&rng);
        settings.rate = draw_ratio(&rng);
        spec.sim.seed = seed;
        compare(&spec, settings, 60, seed);
    }
}

Test(core, random_models)
{
    compare_at_random("sim:bus=ideal", 0);
}

Test(core, random_models_with_stalls)
{
    compare_at_random("sim:stalls=0.3", 1000000);
}

Test(core, the_largest_models)
{
    struct board_spec spec = board_named("sim:bus=ideal");
    const struct integer_settings largest[] = {
        {HDQL_MAX_CHUNKS, 2, 2, 16, 65000, 6500},
        {HDQL_ROWS / HDQL_MAX_ACTIONS, HDQL_MAX_GROUPS, HDQL_MAX_ACTIONS, 14, 65000, 6500},
    };
    for (size_t i = 0; i < TG_COUNT(largest); i++)
        compare(&spec, largest[i], 8, i);
}

Test(core, a_model_that_does_not_fit_is_refused)
{
    struct integer_settings settings = {.chunks = 683, .groups = 2, .actions = 3};
    cr_assert_eq(hdql_core_check(&settings, &err), -1);
    cr_assert_not_null(strstr(err.message, "room for 10912 dimensions"), "%s", err.message);
    settings = (struct integer_settings){.chunks = 1, .groups = 17, .actions = 2};
    cr_assert_eq(hdql_core_check(&settings, &err), -1);
    cr_assert_not_null(strstr(err.message, "up to 64 observations"), "%s", err.message);
}

/* With no choice between them, the updates fill several programs. Their cost is the one that
 * docs/hdql-core.md gives. */
Test(core, a_long_run_of_updates)
{
    const struct integer_settings settings = {3, 1, 2, 12, 65000, 6500};
    const uint64_t updates = 4200;
    struct board_spec spec = board_named("sim");
    struct integer_model expected;
    struct integer_model actual;
    integer_init(&expected, &settings);
    integer_init(&actual, &settings);
    struct hdql_core *core = hdql_core_open(&spec, &actual, &err);
    cr_assert_not_null(core, "%s", err.message);

    const int16_t state[INTEGER_GROUP_INPUTS] = {0};
    for (uint64_t i = 0; i < updates; i++) {
        struct integer_transition transition = {state, state, i % 2, (int32_t)i, false};
        integer_learn(&expected, &transition);
        cr_assert_eq(hdql_core_learn(core, &transition, &err), 0, "%s", err.message);
    }
    cr_assert_eq(hdql_core_fetch(core, &err), 0, "%s", err.message);
    cr_assert_neq(expected.current[0], 0);
    cr_assert_arr_eq(actual.current, expected.current,
                     integer_readout_count(&settings) * sizeof(int32_t));

    struct hdql_counts counts = hdql_core_counts(core);
    cr_assert_eq(counts.updates, updates);
    cr_assert_eq(counts.cycles / updates,
                 settings.chunks * (2 * settings.groups + settings.actions) + 22);
    hdql_core_close(core);
    integer_fini(&expected);
    integer_fini(&actual);
}

static void assert_fails(const char *board, const char *cause)
{
    struct board_spec spec = board_named(board);
    uint64_t cycles = 0;
    cr_assert_eq(hdql_self_test(&spec, &cycles, &err), -1);
    cr_assert_eq(err.code, ENODEV);
    cr_assert_not_null(strstr(err.message, cause), "%s", err.message);
}

Test(core, bus_faults_end_a_run_with_their_cause)
{
    assert_fails("sim:fault=read-error,after=100", "a bus error while reading");
    assert_fails("sim:fault=read-error,after=2000,stalls=0.2", "a bus error while reading");
    assert_fails("sim:fault=write-error", "a bus error while writing");
    assert_fails("sim:fault=hang,after=2000", "hung");
}
