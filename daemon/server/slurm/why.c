/* why.c - what users are told about Slurm. */
#include "daemon/server/slurm/state.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/units.h"
#include "daemon/server/access/users.h"
#include "daemon/server/slurm/need.h"

bool slurm_could_run(const struct slurm *slurm, const struct core_job *job)
{
    struct core_waiting waiting = {
        .user = job->user,
        .options = job->options,
        .option_count = job->option_count,
        .needed_s = job->time_limit_s,
    };
    return slurm && slurm_fit(slurm->settings, &waiting) == SLURM_FITS;
}

static void explain_misfit(const struct slurm_settings *settings, const struct core_waiting *job,
                           enum slurm_fit fit, struct tg_buffer *text)
{
    struct tg_arena arena = {0};
    tg_buffer_printf(text, " Slurm is not asked for it: ");
    if (fit == SLURM_OTHER_USER)
        tg_buffer_printf(text, "allocations run only the jobs of %s.",
                         users_name(geteuid(), &arena));
    else if (fit == SLURM_TOO_LARGE)
        tg_buffer_printf(text, "an allocation is known to have only %s.",
                         shape_text(&settings->shape).text);
    else
        tg_buffer_printf(text, "it may take %s, and an allocation offers %s.",
                         tg_duration_text(job->needed_s).text,
                         tg_duration_text(slurm_lifetime_s(settings)).text);
    tg_arena_fini(&arena);
}

static void explain_coming(const struct slurm *slurm, struct tg_buffer *text)
{
    uint32_t coming = allocations_coming(slurm);
    TG_FOREACH (allocation, &slurm->allocations) {
        if (!allocation_is_coming(allocation))
            continue;
        const struct slurm_job *job = &allocation->job;
        tg_buffer_printf(text,
                         " Slurm has been asked for %" PRIu32 " node%s; its job %" PRIu64 " is %s",
                         coming, coming == 1 ? "" : "s", job->id, job->state);
        if (job->reason[0] && strcmp(job->reason, "None") != 0)
            tg_buffer_printf(text, " (%s)", job->reason);
        tg_buffer_printf(text, ".");
        return;
    }
}

static void explain_next(const struct slurm *slurm, struct tg_buffer *text)
{
    double pause_s = slurm->submit_at - scheduler_now(slurm->scheduler);
    if (slurm->list_trouble.code)
        tg_buffer_printf(text, " Slurm cannot be asked for nodes: %s.",
                         slurm->list_trouble.message);
    else if (slurm->setback.code)
        tg_buffer_printf(text, " The last try at Slurm failed: %s. The next is in %s.",
                         slurm->setback.message, tg_duration_text(pause_s > 0 ? pause_s : 0).text);
    else if (slurm->allocations.count >= slurm->settings->most)
        tg_buffer_printf(text, " The limit on Slurm allocations, %" PRIu32 ", is reached.",
                         slurm->settings->most);
    else if (allocations_coming(slurm) == 0)
        tg_buffer_printf(text, " Slurm is about to be asked for a node.");
}

void slurm_explain(const struct slurm *slurm, const struct core_waiting *job,
                   struct tg_buffer *text)
{
    if (!slurm)
        return;
    enum slurm_fit fit = slurm_fit(slurm->settings, job);
    if (fit != SLURM_FITS) {
        explain_misfit(slurm->settings, job, fit, text);
        return;
    }
    explain_coming(slurm, text);
    explain_next(slurm, text);
}
