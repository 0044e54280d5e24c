/* The options that run, submit, infer and train share, from a command line or a file. */
#include "cli/submission.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/environment.h"
#include "cli/ranges.h"
#include "cli/target.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/units.h"
#include "proto/limits.h"

enum {
    OPTION_ON = 100,
    OPTION_ARRAY,
    OPTION_SWEEP,
    OPTION_AFTER,
    OPTION_NAME,
    OPTION_PRIORITY,
    OPTION_RETRIES,
    OPTION_NO_RERUN,
    OPTION_CHECKPOINT,
    OPTION_GRACE,
    OPTION_TIME,
    OPTION_DEADLINE,
    OPTION_INPUT,
    OPTION_COLLECT,
    OPTION_OUT,
    OPTION_CWD,
    OPTION_ENV,
    OPTION_ENV_ALL,
    OPTION_LOG_LIMIT,
    OPTION_GANG,
    OPTION_SPREAD,
    OPTION_CPUS_PER_SM,
    OPTION_BITSTREAM,
    OPTION_OVERLAY,
};

static const double default_grace_s = 60;

const struct tg_option submission_options[] = {
    {OPTION_ON, "on", "SHAPE",
     "cpu, gpu, fpga, or keys joined by commas: cpu=4, mem=8G, gpu=0.25, gpumem=10G, fpga=1, "
     "model=a100, node=NAME, label=NAME; repeatable, for alternatives",
     0},
    {OPTION_ARRAY, "array", "INDICES",
     "one task for each index of 1-100, 0-90:10 or 1,5,7, in TRIGA_INDEX and {index}; "
     "1-100%4 runs at most 4 at once",
     0},
    {OPTION_SWEEP, "sweep", "NAME=VALUES",
     "one task for each combination, as in lr=1e-3,3e-4 or seed=1-5; {NAME} is replaced in "
     "arguments and paths; repeatable",
     0},
    {OPTION_GANG, "gang", "COUNT",
     "start this many copies together or not at all, each with its rank; 2..8 may grow and shrink",
     0},
    {OPTION_SPREAD, "spread", NULL, "give each member of the gang a node of its own", 0},
    {OPTION_CPUS_PER_SM, "cpus-per-sm", "N",
     "start a gang only where its actors have this many CPUs for each multiprocessor of its GPUs",
     0},
    {OPTION_AFTER, "after", "ID", "run once that job is done; repeatable", 0},
    {OPTION_NAME, "name", "NAME", "a name for listings", 0},
    {OPTION_PRIORITY, "priority", "N", "higher runs first (default 0)", 0},
    {OPTION_RETRIES, "retries", "N", "run a task again after it fails (default 0)", 0},
    {OPTION_NO_RERUN, "no-rerun", NULL, "fail, rather than run again, after a lost node", 0},
    {OPTION_CHECKPOINT, "checkpoint", NULL,
     "it may be moved: on SIGUSR1 it saves to $TRIGA_CHECKPOINT_DIR and exits with 0, and it finds "
     "that folder again when it resumes",
     0},
    {OPTION_GRACE, "grace", "DURATION",
     "the time that it has for that (default 60s); implies --checkpoint", 0},
    {OPTION_TIME, "time", "DURATION", "a limit on each task's running, such as 10m", 0},
    {OPTION_DEADLINE, "deadline", "DURATION", "when you would like it finished, such as 2h", 0},
    {OPTION_INPUT, "input", "PATH", "send a snapshot of this file or folder; repeatable", 0},
    {OPTION_COLLECT, "collect", "PATH", "bring this back, however the job ends; repeatable", 0},
    {OPTION_OUT, "out", "DIR", "where results and collected files land", 0},
    {OPTION_CWD, "cwd", "PATH", "run in this folder of the node", 0},
    {OPTION_ENV, "env", "NAME[=VALUE]",
     "pass a variable, or those that match 'WANDB_*'; repeatable", 0},
    {OPTION_ENV_ALL, "env-all", NULL, "pass the whole environment", 0},
    {OPTION_LOG_LIMIT, "log-limit", "SIZE", "keep at most this much of each task's output", 0},
    {OPTION_BITSTREAM, "bitstream", "FILE", "load this .bit.bin into the job's FPGA", 0},
    {OPTION_OVERLAY, "overlay", "FILE", "and apply this compiled device-tree overlay", 0},
    {0},
};

static int take_parents(Triga__JobSpec *spec, const char *value, struct tg_arena *arena,
                        struct tg_error *err)
{
    for (char *list = tg_arena_strdup(arena, value); list;) {
        Triga__Target parent;
        if (target_parse(strsep(&list, ","), &parent, err) < 0)
            return -1;
        if (parent.one_task)
            return tg_fail(err, EINVAL, "a job waits for whole jobs; write %" PRIu64, parent.job);
        MESSAGE_ADD(arena, spec, after, parent.job);
    }
    return 0;
}

static int take_gang(Triga__JobSpec *spec, const char *value, struct tg_arena *arena,
                     struct tg_error *err)
{
    Triga__Role *role = message_new(arena, &triga__role__descriptor);
    role->name = "member";
    spec->n_roles = 0;
    MESSAGE_ADD(arena, spec, roles, role);
    return ranges_set_members(role, value, arena, err);
}

static int take_count(Triga__JobSpec *spec, int id, const char *value, struct tg_error *err)
{
    bool is_priority = id == OPTION_PRIORITY;
    int64_t number;
    if (tg_parse_integer(value, is_priority ? -INT32_MAX : 0, is_priority ? INT32_MAX : MAX_RETRIES,
                         &number, err) < 0)
        return -1;
    if (is_priority)
        spec->priority = (int32_t)number;
    else
        spec->retries = (uint32_t)number;
    return 0;
}

static int take_size(uint64_t *bytes, const char *value, struct tg_error *err)
{
    if (tg_parse_size(value, bytes, err) < 0)
        return -1;
    return *bytes > 0 ? 0 : tg_fail(err, EINVAL, "'%s' is zero; give more", value);
}

static int take_folder(ProtobufCBinaryData *folder, const char *value, struct tg_arena *arena,
                       struct tg_error *err)
{
    const char *path = cli_absolute_path(arena, value, err);
    *folder = bytes_of(path);
    return path ? 0 : -1;
}

static int take_collected(Triga__JobSpec *spec, const char *value, struct tg_arena *arena,
                          struct tg_error *err)
{
    if (!tg_path_stays_inside(value))
        return tg_fail(err, EINVAL,
                       "'%s' is not inside the job's folder; give a relative path without '..'",
                       value);
    MESSAGE_ADD(arena, spec, collect, bytes_of(value));
    return 0;
}

static int take_variable(Triga__JobSpec *spec, const char *value, struct tg_arena *arena,
                         struct tg_error *err)
{
    int passed = environment_pass(spec, value, arena, err);
    if (passed == 0)
        tg_complain("--env: %s is not set here, so the job does not get it", value);
    return passed < 0 ? -1 : 0;
}

int submission_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct submission *submission = context;
    struct tg_arena *arena = &submission->cli->arena;
    Triga__JobSpec *spec = &submission->spec;
    switch (id) {
    case OPTION_ON:
        MESSAGE_ADD(arena, spec, on, (char *)value);
        return 0;
    case OPTION_ARRAY:
        return ranges_add_array(spec, value, arena, err);
    case OPTION_SWEEP:
        return ranges_add_sweep(spec, value, arena, err);
    case OPTION_GANG:
        return take_gang(spec, value, arena, err);
    case OPTION_SPREAD:
        submission->spread = true;
        return 0;
    case OPTION_CPUS_PER_SM:
        return tg_parse_real(value, 0, 1000, &spec->cpus_per_sm, err);
    case OPTION_AFTER:
        return take_parents(spec, value, arena, err);
    case OPTION_NAME:
        spec->name = bytes_of(value);
        return 0;
    case OPTION_PRIORITY:
    case OPTION_RETRIES:
        return take_count(spec, id, value, err);
    case OPTION_NO_RERUN:
        spec->no_rerun = true;
        return 0;
    case OPTION_CHECKPOINT:
        spec->grace_s = spec->grace_s > 0 ? spec->grace_s : default_grace_s;
        return 0;
    case OPTION_GRACE:
        return cli_parse_duration(value, &spec->grace_s, err);
    case OPTION_TIME:
        return cli_parse_duration(value, &spec->time_limit_s, err);
    case OPTION_DEADLINE:
        return cli_parse_duration(value, &spec->deadline_s, err);
    case OPTION_INPUT:
        MESSAGE_ADD(arena, submission, input_paths, value);
        return 0;
    case OPTION_COLLECT:
        return take_collected(spec, value, arena, err);
    case OPTION_OUT:
        return take_folder(&spec->out, value, arena, err);
    case OPTION_CWD:
        spec->cwd = bytes_of(value);
        return 0;
    case OPTION_ENV:
        return take_variable(spec, value, arena, err);
    case OPTION_ENV_ALL:
        return take_variable(spec, "*", arena, err);
    case OPTION_LOG_LIMIT:
        return take_size(&spec->log_limit_bytes, value, err);
    case OPTION_BITSTREAM:
        submission->bitstream = value;
        return 0;
    case OPTION_OVERLAY:
        submission->overlay = value;
        return 0;
    default:
        abort();
    }
}

const struct tg_option *submission_find_option(const char *name)
{
    const struct tg_option *option = submission_options;
    while (strcmp(option->name, name) != 0)
        option++;
    return option;
}

const struct tg_option *submission_pick_options(const char *const *names, struct tg_arena *arena)
{
    size_t count = 0;
    while (names[count])
        count++;
    struct tg_option *picked = tg_arena_calloc(arena, count + 1, sizeof *picked);
    for (size_t i = 0; i < count; i++)
        picked[i] = *submission_find_option(names[i]);
    return picked;
}

static bool is_overridden(const struct tg_option *option, const struct job_settings *overrides)
{
    for (size_t i = 0; i < overrides->n_items; i++)
        if (overrides->items[i].option == option)
            return option->id != OPTION_ENV && option->id != OPTION_AFTER;
    return false;
}

int submission_hand_over(const char *path, const struct job_settings *settings,
                         const struct job_settings *overrides, tg_option_handler *take,
                         void *context, struct tg_error *err)
{
    for (size_t i = 0; settings && i < settings->n_items; i++) {
        const struct tg_setting *each = &settings->items[i];
        if (!is_overridden(each->option, overrides) &&
            take(context, each->option->id, each->value, err) < 0)
            return tg_fail_within(err, "%s, line %zu: %s", path, each->line, each->option->name);
    }
    for (size_t i = 0; i < overrides->n_items; i++) {
        const struct tg_setting *each = &overrides->items[i];
        if (take(context, each->option->id, each->value, err) < 0)
            return tg_fail_within(err, "--%s", each->option->name);
    }
    return 0;
}

int submission_apply(struct submission *submission, const char *path,
                     const struct job_settings *settings, const struct job_settings *overrides,
                     struct tg_error *err)
{
    return submission_hand_over(path, settings, overrides, submission_take_option, submission, err);
}
