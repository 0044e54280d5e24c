#include "sim/readers/measured.h"

#include <math.h>

#include "db/attempts.h"
#include "db/results.h"
#include "policies/cost/table.h"
#include "sim/hardware.h"

/* The sums of some runs on one model. */
struct tally {
    struct trace_run sum;
    size_t runs;
    size_t attempts;
};

struct tallies {
    struct tally *items;
    size_t count;
    size_t capacity;
};

struct attempt {
    uint64_t id;
    size_t tally;
    double open_s;
    bool has_result;
};

struct attempts {
    struct attempt *items; /* newest first */
    size_t count;
    size_t capacity;
};

static bool same_device(const struct trace_run *a, const struct trace_run *b)
{
    return strcmp(a->type, b->type) == 0 && strcmp(a->model, b->model) == 0;
}

static struct tally *tally_for(struct tallies *tallies, const struct trace_run *like,
                               struct tg_arena *arena)
{
    TG_FOREACH (tally, tallies)
        if (same_device(&tally->sum, like))
            return tally;
    struct trace_run zero = {
        .type = tg_arena_strdup(arena, like->type),
        .model = tg_arena_strdup(arena, like->model),
        .speed = like->speed,
    };
    TG_PUSH(tallies, (struct tally){.sum = zero});
    return &tallies->items[tallies->count - 1];
}

static struct trace_run mean_of(const struct tally *tally)
{
    struct trace_run mean = tally->sum;
    mean.run_s /= (double)tally->runs;
    mean.setup_s = fmax(mean.setup_s, 0) / (double)tally->attempts;
    return mean;
}

/* One job */

static void read_attempts(struct sql *db, uint64_t job, struct attempts *attempts,
                          struct tallies *tallies, struct tg_arena *arena)
{
    struct store_attempt row;
    struct sql_rows *rows = store_attempts_of_job(db, job);
    while (SQL_NEXT(rows, &row)) {
        struct trace_run device = {row.device, row.model, hardware_nominal(row.model).speed, 0, 0};
        const struct tally *tally = tally_for(tallies, &device, arena);
        TG_PUSH(attempts, (struct attempt){.id = row.id,
                                           .tally = (size_t)(tally - tallies->items),
                                           .open_s = fmax(row.ended_at - row.started_at, 0)});
    }
}

static int compare_newest_first(const void *id, const void *attempt)
{
    uint64_t wanted = *(const uint64_t *)id;
    uint64_t found = ((const struct attempt *)attempt)->id;
    return (wanted < found) - (wanted > found);
}

/* NULL for a result that says nothing of time. */
static struct attempt *attempt_of(const struct attempts *attempts, const struct store_result *row)
{
    if (!attempts->count || !isfinite(row->runtime_s) || row->runtime_s < 0)
        return NULL;
    return bsearch(&row->attempt, attempts->items, attempts->count, sizeof *attempts->items,
                   compare_newest_first);
}

/* Whatever time an attempt did not spend on its tasks is its set-up: staging, starting processes,
 * and the messages to and from the daemon. */
static void tally_results(struct sql *db, uint64_t job, struct attempts *attempts,
                          struct tallies *tallies)
{
    struct store_result row;
    struct sql_rows *rows = store_results(db, job, 0);
    while (SQL_NEXT(rows, &row)) {
        struct attempt *attempt = attempt_of(attempts, &row);
        if (!attempt)
            continue;
        struct tally *tally = &tallies->items[attempt->tally];
        tally->runs++;
        tally->sum.run_s += row.runtime_s;
        tally->sum.setup_s += (attempt->has_result ? 0 : attempt->open_s) - row.runtime_s;
        tally->attempts += !attempt->has_result;
        attempt->has_result = true;
    }
}

static enum cost_end end_of(const char *state, const char *reason)
{
    if (strcmp(state, "done") == 0)
        return COST_END_DONE;
    bool was_cut = strcmp(state, "cancelled") == 0 || (reason && strcmp(reason, "timeout") == 0);
    return was_cut ? COST_END_CUT : COST_END_FAILED;
}

/* A task that was cancelled before it ran takes no time. */
static void read_tasks(struct sql *db, const struct store_job *job, const struct attempts *attempts,
                       const struct tallies *tallies, struct trace_task *tasks)
{
    for (size_t i = 0; i < job->task_count; i++)
        tasks[i].end = COST_END_CUT;
    struct store_result row;
    struct sql_rows *rows = store_results(db, job->id, 0);
    while (SQL_NEXT(rows, &row)) {
        const struct attempt *attempt = attempt_of(attempts, &row);
        if (!attempt || row.task >= job->task_count)
            continue;
        double mean_s = mean_of(&tallies->items[attempt->tally]).run_s;
        tasks[row.task] = (struct trace_task){mean_s > 0 ? (float)(row.runtime_s / mean_s) : 1,
                                              end_of(row.state, row.reason)};
    }
}

bool measured_read(struct sql *db, const struct store_job *job, struct trace_truth *truth,
                   struct tg_arena *arena)
{
    struct attempts attempts = {0};
    struct tallies tallies = {0};
    read_attempts(db, job->id, &attempts, &tallies, arena);
    tally_results(db, job->id, &attempts, &tallies);

    struct trace_run *runs = tg_arena_calloc(arena, tallies.count, sizeof *runs);
    *truth = (struct trace_truth){.end = end_of(job->state, job->reason), .runs = runs};
    TG_FOREACH (tally, &tallies)
        if (tally->runs)
            runs[truth->run_count++] = mean_of(tally);
    if (truth->run_count)
        truth->run_s = runs[0].run_s;
    if (truth->run_count && job->task_count > 1) {
        struct trace_task *tasks = tg_arena_calloc(arena, job->task_count, sizeof *tasks);
        read_tasks(db, job, &attempts, &tallies, tasks);
        truth->tasks = tasks;
    }
    TG_ARRAY_FREE(&attempts);
    TG_ARRAY_FREE(&tallies);
    return truth->run_count > 0;
}

/* Between jobs */

struct command {
    uint64_t key;
    struct tallies tallies;
    UT_hash_handle hh;
};

static void command_destroy(struct command *command)
{
    TG_ARRAY_FREE(&command->tallies);
    free(command);
}

static struct tallies *tallies_of(struct command **commands, const struct trace_job *job)
{
    uint64_t key = job->signature.levels[SIGNATURE_EXACT];
    struct command *command;
    TABLE_FIND(*commands, key, command);
    if (!command) {
        command = TG_NEW(struct command);
        command->key = key;
        TABLE_ADD(*commands, key, command);
    }
    return &command->tallies;
}

static void tally_runs(struct tallies *tallies, const struct trace_truth *truth,
                       struct tg_arena *arena)
{
    for (size_t i = 0; i < truth->run_count; i++) {
        struct tally *tally = tally_for(tallies, &truth->runs[i], arena);
        tally->sum.run_s += truth->runs[i].run_s;
        tally->sum.setup_s += truth->runs[i].setup_s;
        tally->runs++;
        tally->attempts++;
    }
}

static bool has_run_on(const struct trace_truth *truth, const struct trace_run *device)
{
    for (size_t i = 0; i < truth->run_count; i++)
        if (same_device(&truth->runs[i], device))
            return true;
    return false;
}

static void borrow_runs(struct trace_truth *truth, struct tallies *tallies, struct tg_arena *arena)
{
    if (tallies->count == truth->run_count)
        return;
    double usual_s = mean_of(tally_for(tallies, &truth->runs[0], arena)).run_s;
    double scale = usual_s > 0 ? truth->runs[0].run_s / usual_s : 1;

    struct trace_run *runs = tg_arena_calloc(arena, tallies->count, sizeof *runs);
    truth->runs = memcpy(runs, truth->runs, truth->run_count * sizeof *runs);
    TG_FOREACH (tally, tallies) {
        struct trace_run run = mean_of(tally);
        run.run_s *= scale;
        if (!has_run_on(truth, &run))
            runs[truth->run_count++] = run;
    }
}

void measured_share(struct trace *trace)
{
    struct command *commands = NULL;
    TG_FOREACH (job, &trace->jobs)
        if (job->truth.end == COST_END_DONE)
            tally_runs(tallies_of(&commands, job), &job->truth, &trace->arena);
    TG_FOREACH (job, &trace->jobs)
        if (job->truth.end == COST_END_DONE)
            borrow_runs(&job->truth, tallies_of(&commands, job), &trace->arena);
    TABLE_DESTROY(commands, command_destroy);
}
