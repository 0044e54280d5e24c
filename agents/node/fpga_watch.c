#include "agents/node/fpga_watch.h"

#include <errno.h>
#include <math.h>

#include "agents/devices/fpga/loader.h"
#include "agents/devices/fpga/zynq.h"
#include "agents/devices/health.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/message.h"

/* The scheduler knows a design among the warm keys by this. */
#define WARM_DESIGN_KEY "design:"

enum {
    LOOK_EVERY_S = 2,
    LONGEST_PAUSE_S = 60,
    FORGIVE_AFTER_S = 600,
    SELF_TEST_LIMIT_S = 300, /* It bounds its own waits; this is for a process that is stuck. */
};

/* What the errand works on. */
struct look {
    bool tests;
    bool is_owner;
    struct loaded loaded;
    bool is_installed[BOARD_DESIGNS];
    double watts;
    struct tg_error fault; /* Its message is empty if the self-test passed. */
};

struct fpga_watch {
    const struct fpga_settings *settings;
    struct errands *errands;
    struct observer observer;
    struct errand errand;
    struct look look;
    double look_due_s;

    struct look known;
    bool has_unreported;
    bool was_blamed; /* since the look that is under way began */
    double test_due_s;
    double pause_s; /* before the next self-test */
};

static bool may_load(const struct fpga_settings *settings, const struct look *look)
{
    return !look->loaded.foreign[0] || settings->overwrite;
}

static bool may_be_given(const struct fpga_settings *settings, const struct look *look,
                         size_t design)
{
    return look->is_installed[design] && may_load(settings, look);
}

/* A bit for each of board_designs. */
static unsigned offered_cores(const struct fpga_settings *settings, const struct look *look)
{
    unsigned offered = 0;
    for (size_t i = 0; i < BOARD_DESIGNS; i++)
        if (settings->spec.simulated || look->loaded.core == board_designs[i] ||
            may_be_given(settings, look, i))
            offered |= 1U << i;
    return offered;
}

/* The one that the board holds, or else the first that it may be given; NULL if there is none. */
static const char *core_to_load(const struct fpga_settings *settings, const struct look *look)
{
    const char *core = NULL;
    for (size_t i = 0; i < BOARD_DESIGNS; i++)
        if (may_be_given(settings, look, i) && (!core || look->loaded.core == board_designs[i]))
            core = board_designs[i];
    return core;
}

/* On the errand */

static int self_test(const struct fpga_settings *settings, struct tg_error *err)
{
    char *program = tg_sibling_program("triga-worker");
    char *arguments[] = {program, "self-test", "--fpga", (char *)settings->board, NULL};
    int status = health_run(arguments, SELF_TEST_LIMIT_S, err);
    free(program);
    return status;
}

static void survey(const struct fpga_settings *settings, struct look *look)
{
    const char *root = settings->spec.root;
    look->is_owner = look->is_owner || zynq_claim(root);
    look->loaded = loader_survey(root);
    for (size_t i = 0; i < BOARD_DESIGNS; i++)
        look->is_installed[i] = loader_has_design(root, board_designs[i]);
    look->watts = zynq_watts(root);
}

/* A board that can no longer be given a core is not at fault: it loses its labels instead. */
static int test_real_board(const struct fpga_settings *settings, struct look *look,
                           struct tg_error *err)
{
    if (!offered_cores(settings, look) || (look->loaded.core && self_test(settings, err) == 0))
        return 0;
    const char *core = core_to_load(settings, look);
    if (!core)
        return -1;
    tg_log_info("loading %s into %s", core, settings->device);
    struct load load = {.key = core, .overwrite = settings->overwrite, .again = true};
    int status = loader_load(settings->spec.root, &load, err);
    survey(settings, look);
    if (status < 0)
        return offered_cores(settings, look) ? -1 : 0;
    return self_test(settings, err);
}

static int examine(const struct fpga_settings *settings, struct look *look, struct tg_error *err)
{
    if (settings->spec.simulated)
        return self_test(settings, err);
    survey(settings, look);
    if (!look->is_owner)
        return tg_fail(err, EBUSY, "another agent on this machine offers it");
    return look->tests ? test_real_board(settings, look, err) : 0;
}

static void take_look(struct errand *errand)
{
    struct fpga_watch *watch = TG_CONTAINER(errand, struct fpga_watch, errand);
    struct tg_error err;
    if (examine(watch->settings, &watch->look, &err) < 0)
        watch->look.fault = err;
    else if (watch->look.tests)
        watch->look.fault.message[0] = '\0';
}

/* On the loop */

static bool is_news(const struct fpga_watch *watch)
{
    const struct look *now = &watch->look;
    const struct look *before = &watch->known;
    return strcmp(now->fault.message, before->fault.message) != 0 ||
           strcmp(now->loaded.key, before->loaded.key) != 0 ||
           strcmp(now->loaded.foreign, before->loaded.foreign) != 0 ||
           offered_cores(watch->settings, now) != offered_cores(watch->settings, before);
}

static void put_off_test(struct fpga_watch *watch)
{
    watch->test_due_s = tg_monotonic_s() + watch->pause_s;
    watch->pause_s = TG_CLAMP(2 * watch->pause_s, 0.5, LONGEST_PAUSE_S);
}

static bool adopt_look(struct fpga_watch *watch)
{
    const struct tg_error *fault = &watch->look.fault;
    if (watch->was_blamed)
        watch->look.fault = watch->known.fault;
    if (strcmp(fault->message, watch->known.fault.message) != 0 && fault->message[0])
        tg_log_warning("%s is unhealthy: %s", watch->settings->device, fault->message);
    else if (watch->known.fault.message[0] && !fault->message[0])
        tg_log_info("%s is healthy again", watch->settings->device);

    if (watch->look.tests && fault->message[0])
        put_off_test(watch);
    bool has_changed = is_news(watch);
    watch->known = watch->look;
    watch->has_unreported = watch->known.watts > 0;
    return has_changed;
}

static void finish_look(struct errand *errand)
{
    struct fpga_watch *watch = TG_CONTAINER(errand, struct fpga_watch, errand);
    if (adopt_look(watch))
        watch->observer.changed(watch->observer.context);
    else if (watch->has_unreported)
        watch->observer.measured(watch->observer.context);
}

static void prepare_look(struct fpga_watch *watch, bool tests)
{
    watch->look = watch->known;
    watch->look.tests = tests;
    watch->was_blamed = false;
    watch->look_due_s = tg_monotonic_s() + LOOK_EVERY_S;
}

static void simulate_load(struct fpga_watch *watch, const char *design)
{
    snprintf(watch->known.loaded.key, sizeof watch->known.loaded.key, "%s", design);
}

struct fpga_watch *fpga_watch_create(const struct fpga_settings *settings, struct errands *errands,
                                     struct observer observer)
{
    if (!settings->board)
        return NULL;
    struct fpga_watch *watch = TG_NEW(struct fpga_watch);
    watch->settings = settings;
    watch->errands = errands;
    watch->observer = observer;
    watch->errand = (struct errand){.run = take_look, .done = finish_look};
    if (settings->spec.simulated)
        simulate_load(watch, board_designs[0]);
    return watch;
}

/* A user's design stays until a job needs a core. */
void fpga_watch_begin(struct fpga_watch *watch, bool is_in_use)
{
    if (!watch)
        return;
    const struct board_spec *spec = &watch->settings->spec;
    if (!spec->simulated)
        survey(watch->settings, &watch->known);
    bool can_test = spec->simulated || watch->known.loaded.is_empty || watch->known.loaded.core;
    prepare_look(watch, can_test && !is_in_use);
    if (watch->look.tests || !spec->simulated)
        take_look(&watch->errand);
    adopt_look(watch);
}

void fpga_watch_tend(struct fpga_watch *watch, bool is_in_use)
{
    if (!watch || watch->errand.runner)
        return;
    double now_s = tg_monotonic_s();
    bool tests = !fpga_watch_is_in_service(watch) && !is_in_use && now_s >= watch->test_due_s;
    if (!tests && (watch->settings->spec.simulated || now_s < watch->look_due_s))
        return;
    prepare_look(watch, tests);
    errand_start(watch->errands, &watch->errand);
}

void fpga_watch_blame(struct fpga_watch *watch, const char *cause)
{
    char *printable = tg_text_printable(cause);
    tg_error_set(&watch->known.fault, ENODEV, "it awaits its self-test, after: %.400s", printable);
    free(printable);
    tg_log_warning("%s is unhealthy: %s", watch->settings->device, watch->known.fault.message);
    watch->was_blamed = true;

    /* A board that passes its test and fails again must not soon take the same task back. */
    if (tg_monotonic_s() - watch->test_due_s > FORGIVE_AFTER_S)
        watch->pause_s = 0;
    put_off_test(watch);
    watch->observer.changed(watch->observer.context);
}

bool fpga_watch_is_in_service(const struct fpga_watch *watch)
{
    return !watch->known.fault.message[0];
}

void fpga_watch_notice_load(struct fpga_watch *watch, const char *design)
{
    if (!watch->settings->spec.simulated) {
        watch->look_due_s = 0;
        fpga_watch_tend(watch, true);
    } else if (design && strcmp(design, watch->known.loaded.key) != 0) {
        simulate_load(watch, design);
        tg_log_info("loaded %s into %s, which is simulated", design, watch->settings->device);
        watch->observer.changed(watch->observer.context);
    }
}

static char *explain_missing_core(const struct fpga_watch *watch, const char *core,
                                  struct tg_arena *arena)
{
    if (may_load(watch->settings, &watch->known))
        return tg_arena_format(arena,
                               "%s cannot be given %s until that is installed in "
                               "/lib/firmware/triga; see docs/boards.md",
                               watch->settings->device, core);
    return tg_arena_format(arena,
                           "%s holds a design that triga did not load, as %s shows, and only "
                           "--fpga-overwrite lets the agent replace it",
                           watch->settings->device, watch->known.loaded.foreign);
}

/* To lack them all is a fault of the node. */
static void explain_missing_cores(const struct fpga_watch *watch, Triga__NodeInfo *info,
                                  struct tg_arena *arena)
{
    unsigned offered = offered_cores(watch->settings, &watch->known);
    if (!offered && !info->probe_fault[0])
        info->probe_fault = explain_missing_core(watch, board_designs[0], arena);
    for (size_t i = 0; offered && i < BOARD_DESIGNS; i++) {
        if (offered >> i & 1)
            continue;
        Triga__WithheldLabel *withheld = message_new(arena, &triga__withheld_label__descriptor);
        withheld->label = (char *)board_designs[i];
        withheld->reason = explain_missing_core(watch, board_designs[i], arena);
        MESSAGE_ADD(arena, info, withheld, withheld);
    }
}

static void add_labels(const struct fpga_watch *watch, Triga__NodeInfo *info,
                       struct tg_arena *arena)
{
    for (size_t i = 0; i < BOARD_DESIGNS; i++)
        if (offered_cores(watch->settings, &watch->known) >> i & 1)
            MESSAGE_ADD(arena, info, labels, (char *)board_designs[i]);
    if (watch->settings->bitstreams && may_load(watch->settings, &watch->known))
        MESSAGE_ADD(arena, info, labels, "bitstreams");
}

void fpga_watch_describe(struct fpga_watch *watch, Triga__NodeInfo *info, struct tg_arena *arena)
{
    if (!watch)
        return;
    for (size_t i = 0; i < info->n_devices; i++)
        if (strcmp(info->devices[i]->name, watch->settings->device) == 0)
            info->devices[i]->fault = watch->known.fault.message;
    add_labels(watch, info, arena);
    explain_missing_cores(watch, info, arena);
    if (watch->known.loaded.key[0]) {
        Triga__WarmKey *warm = message_new(arena, &triga__warm_key__descriptor);
        warm->key = tg_arena_format(arena, WARM_DESIGN_KEY "%s", watch->known.loaded.key);
        MESSAGE_ADD(arena, info, warm, warm);
    }
}

void fpga_watch_report(struct fpga_watch *watch, Triga__Report *report, struct tg_arena *arena)
{
    if (!watch || !watch->has_unreported)
        return;
    watch->has_unreported = false;
    Triga__Reading *reading = message_new(arena, &triga__reading__descriptor);
    reading->device = (char *)watch->settings->device;
    reading->power_w = watch->known.watts;
    reading->utilisation = reading->used_memory_bytes = reading->temperature_c = NAN;
    MESSAGE_ADD(arena, report, readings, reading);
}
