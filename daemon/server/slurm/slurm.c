#include "daemon/server/slurm/state.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/slurm/need.h"
#include "daemon/server/slurm/passes.h"
#include "proto/address.h"

static const double look_every_s = 1;
static const double command_timeout_s = 120;
static const double nodeless_patience_s = 120; /* for an agent to join, or to exit */

typedef void finisher(void *context, const struct child_outcome *outcome);

static double now(const struct slurm *slurm)
{
    return scheduler_now(slurm->scheduler);
}

static void run(struct slurm *slurm, const char *const *argv, const char *input, finisher *finished)
{
    struct child_plan plan = {
        .argv = argv,
        .input = input,
        .timeout_s = command_timeout_s,
        .finished = finished,
        .context = slurm,
    };
    struct tg_error err;
    slurm->child = child_start(slurm->timer.loop, &plan, &err);
    if (!slurm->child)
        finished(slurm,
                 &(struct child_outcome){.output = "", .errors = "", .trouble = err.message});
}

static struct slurm *after_command(void *context)
{
    struct slurm *slurm = context;
    slurm->child = NULL;
    scheduler_advance_clock(slurm->scheduler);
    return slurm;
}

static void listed(void *context, const struct child_outcome *outcome)
{
    struct slurm *slurm = after_command(context);
    bool was_failing = slurm->list_trouble.code != 0;
    slurm->list_at = now(slurm) + slurm->settings->poll_s;
    slurm->list_trouble.code = 0;
    slurm_jobs jobs = {0};
    if (outcome->trouble)
        tg_error_set(&slurm->list_trouble, EIO, "%s", outcome->trouble);
    else if (slurm_read_jobs(outcome->output, &jobs, &slurm->list_trouble) == 0)
        allocations_match_listing(slurm, &jobs);
    TG_ARRAY_FREE(&jobs);

    slurm->is_complete = slurm->list_trouble.code == 0;
    if (!slurm->is_complete && !was_failing)
        tg_log_warning("%s; Slurm is asked for nothing until that works",
                       slurm->list_trouble.message);
}

/* sbatch ends with a general complaint, after the line that gives the cause. */
static const char *sbatch_trouble(const struct child_outcome *outcome, struct tg_arena *arena)
{
    char *all = tg_arena_format(arena, "%.500s", outcome->errors);
    size_t length = strlen(all);
    while (length > 0 && all[length - 1] == '\n')
        all[--length] = '\0';
    if (!strchr(all, '\n'))
        return outcome->trouble;
    for (char *newline = all; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    return all;
}

static void submitted(void *context, const struct child_outcome *outcome)
{
    struct slurm *slurm = after_command(context);
    struct slurm_job job = {.state = "PENDING"};
    struct tg_error err;
    if (outcome->trouble || slurm_read_id(outcome->output, &job.id, &err) < 0) {
        struct tg_arena arena = {0};
        slurm_back_off(slurm, "%s",
                       outcome->trouble ? sbatch_trouble(outcome, &arena) : err.message);
        tg_arena_fini(&arena);
        slurm->is_complete = false; /* Slurm may have taken the job all the same. */
        return;
    }
    tg_log_info("asked Slurm for allocation %" PRIu64, job.id);
    slurm->setback.code = 0;
    const struct allocation *allocation = allocations_add(slurm, &job);
    if (slurm->scheduler->gate)
        slurm_pass_assign(slurm->scheduler, slurm->subject, allocation->node);
}

static void cancelled(void *context, const struct child_outcome *outcome)
{
    struct slurm *slurm = after_command(context);
    if (outcome->trouble) {
        tg_log_warning("%s", outcome->trouble);
        slurm->is_complete = false; /* which paces the next try */
        return;
    }
    tg_log_info("gave back allocation %" PRIu64, slurm->subject);
    allocations_find(slurm, slurm->subject)->is_cancelled = true;
}

static struct allocation *find_unwanted(const struct slurm *slurm)
{
    bool has_surplus =
        slurm->surplus_since > 0 && now(slurm) - slurm->surplus_since >= slurm->settings->poll_s;
    for (size_t i = slurm->allocations.count; i-- > 0;) {
        struct allocation *allocation = &slurm->allocations.items[i];
        if (allocation->is_cancelled)
            continue;
        if (has_surplus && !allocation->has_joined && !slurm_job_is_running(&allocation->job))
            return allocation;
        if (allocation->nodeless_since > 0 &&
            now(slurm) - allocation->nodeless_since > nodeless_patience_s)
            return allocation;
    }
    return NULL;
}

static void cancel(struct slurm *slurm, const struct allocation *allocation, struct tg_arena *arena)
{
    if (allocation->nodeless_since > 0 && !allocation->has_joined)
        slurm_back_off(slurm, "allocation %" PRIu64 " runs, but its agent has not joined in %s",
                       allocation->job.id, tg_duration_text(nodeless_patience_s).text);
    slurm->subject = allocation->job.id;
    run(slurm, slurm_scancel(allocation->job.id, arena), NULL, cancelled);
}

static void submit(struct slurm *slurm, struct tg_arena *arena)
{
    const char *invitation =
        slurm->scheduler->gate ? slurm_pass_create(slurm->scheduler, &slurm->subject, arena) : NULL;
    run(slurm, slurm_sbatch(slurm->settings, slurm->job_name, arena),
        slurm_script(slurm->settings, invitation, slurm->socket, arena), submitted);
}

/* Starts the one command that is most due, if any is. */
static void act(struct slurm *slurm, uint32_t wanted)
{
    struct tg_arena arena = {0};
    const struct allocation *unwanted = find_unwanted(slurm);
    bool is_short = allocations_coming(slurm) < wanted &&
                    slurm->allocations.count < slurm->settings->most &&
                    now(slurm) >= slurm->submit_at;
    if (slurm->is_complete && unwanted)
        cancel(slurm, unwanted, &arena);
    else if (slurm->is_complete && is_short)
        submit(slurm, &arena);
    else if ((slurm->allocations.count > 0 || !slurm->is_complete) && now(slurm) >= slurm->list_at)
        run(slurm, slurm_squeue(slurm->job_name, &arena), NULL, listed);
    tg_arena_fini(&arena);
}

static void look(uv_timer_t *timer)
{
    struct slurm *slurm = timer->data;
    scheduler_advance_clock(slurm->scheduler);
    allocations_match_nodes(slurm);

    /* A need must last for two looks, since a job may be seen just before it is placed. */
    uint32_t needed_before = slurm->needed;
    slurm->needed = slurm_allocations_needed(slurm->settings, slurm->scheduler->core, now(slurm));
    if (allocations_coming(slurm) <= slurm->needed)
        slurm->surplus_since = 0;
    else if (slurm->surplus_since == 0)
        slurm->surplus_since = now(slurm);
    if (!slurm->child)
        act(slurm, TG_MIN(slurm->needed, needed_before));
}

/* Both follow from the daemon's host and folder, which a restart keeps. */
static void find_names(struct slurm *slurm)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *folder = getcwd(NULL, 0);
    const char *socket = slurm->scheduler->config->socket;
    slurm->socket = socket ? tg_format("ipc://%s", socket)
                           : tg_format("ipc://%s/" ADDRESS_SOCKET_NAME, folder ? folder : ".");
    char *place = tg_format("%s:%s", host, folder ? folder : ".");
    snprintf(slurm->job_name, sizeof slurm->job_name, "triga-%.10s",
             tg_digest_of(place, strlen(place)).hex);
    free(place);
    free(folder);
}

struct slurm *slurm_create(uv_loop_t *loop, struct scheduler *scheduler)
{
    const struct slurm_settings *settings = &scheduler->config->slurm;
    if (settings->most == 0)
        return NULL;
    struct slurm *slurm = TG_NEW(struct slurm);
    slurm->scheduler = scheduler;
    slurm->settings = settings;
    find_names(slurm);
    tg_log_info("this cluster's allocations are named %s in Slurm", slurm->job_name);

    uv_timer_init(loop, &slurm->timer);
    slurm->timer.data = slurm;
    uv_timer_start(&slurm->timer, look, 0, (uint64_t)(fmin(look_every_s, settings->poll_s) * 1000));
    return slurm;
}

static void free_slurm(uv_handle_t *timer)
{
    struct slurm *slurm = timer->data;
    TG_ARRAY_FREE(&slurm->allocations);
    free(slurm->socket);
    free(slurm);
}

void slurm_destroy(struct slurm *slurm)
{
    if (!slurm)
        return;
    child_abort(slurm->child);
    uv_close((uv_handle_t *)&slurm->timer, free_slurm);
}
