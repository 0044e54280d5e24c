#include <string.h>

#include "common/macros.h"
#include "common/rng.h"
#include "tests/unit/core/rig.h"

static const char *const options[] = {"fpga,label=cnn", "fpga,label=hd"};
static const char *const designs[] = {CORE_DESIGN_KEY "cnn", CORE_DESIGN_KEY "hd"};

static void add_board(struct rig *rig, const char *name, size_t design)
{
    uint32_t node = NODE(rig, name, "cpu=1,fpga=1,label=cnn,label=hd");
    core_node_warm(rig->core, node, &designs[design], 1);
}

static struct rig *with_board(struct rig_options settings)
{
    struct rig *rig = rig_create(settings);
    add_board(rig, "a", 0);
    return rig;
}

Test(reloads, a_job_that_needs_none_goes_first)
{
    const char *const policies[] = {"rl", "advantage", "eft", "spf", "saf", "fifo", "easy"};
    for (size_t i = 0; i < TG_COUNT(policies); i++) {
        struct rig *rig = with_board((struct rig_options){.policy = policies[i]});
        SUBMIT(rig, options[1], .size = 6);
        SUBMIT(rig, options[0], .size = 10);
        EXPECT(rig, i < 5 ? "start 2.0 on a/fpga0" : "start 1.0 on a/fpga0");
        rig_destroy(rig);
    }
}

Test(reloads, a_much_shorter_job_passes_unless_loading_takes_the_gain)
{
    for (int load_s = 1; load_s <= 4; load_s += 3) {
        struct rig *rig = with_board((struct rig_options){0});
        core_learn(rig->core,
                   &(struct cost_record){.type = "fpga", .model = "", .staging_s = load_s});
        SUBMIT(rig, options[0], .size = 10);
        SUBMIT(rig, options[1], .size = 2);
        EXPECT(rig, load_s == 1 ? "start 2.0 on a/fpga0" : "start 1.0 on a/fpga0");
        rig_destroy(rig);
    }
}

Test(reloads, each_job_gets_the_board_that_holds_its_design)
{
    struct rig *rig = with_board((struct rig_options){0});
    add_board(rig, "b", 1);
    core_node_warm(rig->core, 1, (const char *[]){designs[0], "its worker"}, 2);
    SUBMIT(rig, options[1], .warm_key = "its worker");
    EXPECT(rig, "start 1.0 on b/fpga0");
    rig_destroy(rig);
}

Test(reloads, a_users_design_counts_too)
{
    struct rig *rig = with_board((struct rig_options){0});
    core_node_warm(rig->core, 1, (const char *[]){CORE_DESIGN_KEY "mine"}, 1);
    SUBMIT(rig, options[0], .size = 5);
    SUBMIT(rig, "fpga", .size = 5, .warm_key = CORE_DESIGN_KEY "theirs");
    SUBMIT(rig, "fpga", .size = 6, .warm_key = CORE_DESIGN_KEY "mine");
    EXPECT(rig, "start 3.0 on a/fpga0");
    rig_destroy(rig);
}

enum {
    JOBS = 200,
    LONGEST_S = 12,
    RELOAD_S = 1,
};

struct history {
    int reloads;
    double longest_wait_s;
};

/* Jobs of 8 to 12 s come in a burst of six each minute and a quarter. Their designs alternate. */
static struct history serve_bursts(const char *policy, double wait_bound_s)
{
    struct rig *rig =
        with_board((struct rig_options){.policy = policy, .wait_bound_s = wait_bound_s});
    struct tg_rng rng = tg_rng_seeded(1);
    struct history history = {0};
    double submitted_at[JOBS + 1];
    double size[JOBS + 1];
    size_t loaded = 0;
    for (int done = 0; done < JOBS;) {
        for (uint64_t job = rig->jobs + 1; job <= JOBS; job++) {
            uint64_t burst = (job - 1) / 6;
            submitted_at[job] = 75.0 * (double)burst;
            if (submitted_at[job] > rig->now)
                break;
            size[job] = tg_rng_uniform(&rng, 8, LONGEST_S);
            SUBMIT(rig, options[job % 2], .size = size[job]);
        }
        const char *start = strstr(rig_pass(rig), "start ");
        if (!start) {
            rig->now = submitted_at[rig->jobs + 1];
            continue;
        }
        uint64_t job = strtoull(start + strlen("start "), NULL, 10);
        history.longest_wait_s = fmax(history.longest_wait_s, rig->now - submitted_at[job]);
        history.reloads += job % 2 != loaded;
        rig->now += size[job] + (job % 2 != loaded ? RELOAD_S : 0);
        loaded = job % 2;
        core_node_warm(rig->core, 1, &designs[loaded], 1);
        rig_finish(rig, job);
        done++;
    }
    rig_destroy(rig);
    return history;
}

Test(reloads, interleaved_designs_are_loaded_at_most_half_as_often_as_under_fifo)
{
    const double wait_bound_s = 70;
    struct history fifo = serve_bursts("fifo", wait_bound_s);
    struct history learned = serve_bursts("rl", wait_bound_s);
    cr_assert_eq(fifo.reloads, JOBS);
    cr_assert_leq(learned.reloads, fifo.reloads / 2);
    cr_assert_leq(learned.longest_wait_s, wait_bound_s);
    cr_log_info("reloads: %d against %d; longest wait: %.0f s against %.0f", learned.reloads,
                fifo.reloads, learned.longest_wait_s, fifo.longest_wait_s);
}

Test(reloads, the_bound_on_waiting_ends_a_designs_turn)
{
    struct rig *rig = with_board((struct rig_options){.wait_bound_s = 25});
    SUBMIT(rig, options[1], .size = 10);
    for (uint64_t job = 2; job <= 4; job++) {
        SUBMIT(rig, options[0], .size = 10);
        rig_pass(rig);
        rig->now += 10;
        rig_finish(rig, job);
    }
    SUBMIT(rig, options[0], .size = 10);
    EXPECT(rig, "4 done; start 1.0 on a/fpga0");
    rig_destroy(rig);
}
