#include "daemon/server/handlers/submit.h"

#include <errno.h>
#include <inttypes.h>

#include "common/units.h"
#include "daemon/server/access/users.h"
#include "daemon/server/handlers/gang_notes.h"
#include "daemon/server/handlers/handlers.h"
#include "daemon/server/rows.h"
#include "daemon/server/slurm/slurm.h"
#include "daemon/server/spec.h"
#include "daemon/server/storage/manifest.h"
#include "daemon/server/storage/retention.h"
#include "proto/roles.h"
#include "proto/status.h"
#include "proto/tasks.h"

/* How much work an attempt should hold. A worker's slot is idle between two ranges, while files
 * are synced and staged, so it needs longer ones. */
static const double command_range_s = 0.1;
static const double worker_range_s = 1;

int submit_check_files(struct file_store *files, uint32_t uid, const Triga__JobSpec *spec,
                       struct tg_error *err)
{
    if (spec->inputs[0] && manifest_check(files, uid, spec->inputs, 0, err) < 0)
        return -1;
    if (spec->design[0] && manifest_check(files, uid, spec->design, 0, err) < 0)
        return -1;
    if (spec->task_inputs[0])
        return manifest_check(files, uid, spec->task_inputs, spec->task_input_count, err);
    return 0;
}

static int check_inputs(void *files, struct call *call, struct tg_error *err)
{
    return submit_check_files(files, call->uid, call->request->submit, err);
}

/* Sets `*doomed_by` to a parent that has ended other than done, or 0. */
static int check_parents(struct scheduler *scheduler, struct call *call, const Triga__JobSpec *spec,
                         uint64_t *doomed_by, struct tg_error *err)
{
    *doomed_by = 0;
    for (size_t i = 0; i < spec->n_after; i++) {
        struct store_job parent;
        if (!store_find_job(scheduler->db, spec->after[i], &parent, &call->arena)) {
            retention_explain_absence(scheduler, spec->after[i], err);
            err->code = EINVAL;
            return tg_fail_within(err, "--after");
        }
        if (parent.state && rows_state(parent.state) != CORE_DONE)
            *doomed_by = parent.id;
    }
    return 0;
}

static bool is_a_device_type(const struct scheduler *scheduler, const char *type)
{
    if (!*type || strcmp(type, "gpu") == 0 || strcmp(type, "fpga") == 0)
        return true;
    TG_FOREACH (node, &scheduler->nodes.by_id)
        for (size_t i = 0; i < (*node)->info->n_devices; i++)
            if (strcmp((*node)->info->devices[i]->type, type) == 0)
                return true;
    return false;
}

/* Any word parses as a device type, so in a command one that no node has declared is most likely a
 * slip. Other jobs list whatever their worker can run on, whether or not this cluster has it. */
static int check_device_types(const struct scheduler *scheduler, const Triga__JobSpec *spec,
                              const struct core_job *job, struct tg_error *err)
{
    bool is_command = spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND;
    for (const struct shape *shape = job->options; shape < job->options + job->option_count;
         shape++) {
        if (strcmp(shape->device_type, "fpga") == 0 && shape->device_milli % SHAPE_WHOLE != 0)
            return tg_fail(err, EINVAL, "--on: an FPGA has one job at a time; ask for fpga=1");
        if (is_command && !is_a_device_type(scheduler, shape->device_type))
            return tg_fail(err, EINVAL,
                           "--on: '%s' is not a device that any node has; use cpu, gpu, fpga or "
                           "keys, as in cpu=4,mem=8G",
                           shape->device_type);
    }
    return 0;
}

static const char **with_gang_size(const char *const *argv, size_t *argc,
                                   const Triga__JobSpec *spec, struct tg_arena *arena)
{
    const char **longer = tg_arena_calloc(arena, *argc + 1, sizeof *longer);
    memcpy(longer, argv, *argc * sizeof *argv);
    longer[(*argc)++] = tg_arena_format(arena, "--gang=%u", roles_member(spec, 0, arena)->size);
    return longer;
}

static const char *sign(struct call *call, const Triga__JobSpec *spec)
{
    struct signature_source source = {
        .user = call->uid,
        .name = spec->name.len > 0 ? bytes_text(spec->name) : NULL,
        .identity = spec->program[0] ? spec->program : NULL,
    };
    source.argv = spec_arguments(spec, &source.argc, &call->arena);
    if (spec->n_roles > 0) /* More members make another run time. */
        source.argv = with_gang_size(source.argv, &source.argc, spec, &call->arena);
    struct signature signature = signature_make(&source);
    return tg_arena_strdup(&call->arena, signature_text(&signature).text);
}

static const char *warm_key_of(struct call *call, const Triga__JobSpec *spec)
{
    bool is_command = spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND;
    if (is_command && spec->design[0])
        return tg_arena_format(&call->arena, CORE_DESIGN_KEY "%s", spec->design);
    if (!is_command && spec->program[0])
        return spec->program;
    if (!spec->inputs[0])
        return NULL;
    return tg_arena_format(&call->arena, CORE_FILES_KEY "%" PRIu32 ":%s", call->uid, spec->inputs);
}

static struct store_job describe(struct scheduler *scheduler, struct call *call,
                                 const Triga__JobSpec *spec, uint32_t task_count)
{
    bool is_command = spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND;
    double now = scheduler_now(scheduler);
    return (struct store_job){
        .id = scheduler->marks.last_job + 1,
        .uid = call->uid,
        .user = users_name(call->uid, &call->arena),
        .name = bytes_text(spec->name),
        .kind = status_kind_name(spec->kind),
        .command = spec_summary(spec, &call->arena),
        .options = rows_join((const char *const *)spec->on, spec->n_on, &call->arena),
        .signature = sign(call, spec),
        .size = spec->work,
        .warm_key = warm_key_of(call, spec),
        .task_count = task_count,
        .priority = spec->priority,
        .priority_is_global = call_is_from_admin(call),
        .most_running = spec->most_running,
        .retries = spec->retries,
        .no_rerun = spec->no_rerun,
        .checkpoints = spec->grace_s > 0,
        .time_limit_s = spec->time_limit_s,
        .deadline_at = spec->deadline_s > 0 ? now + spec->deadline_s : 0,
        .range_s = is_command ? command_range_s : worker_range_s,
        .submitted_at = now,
        .roles = rows_from_roles(spec, &call->arena),
        .cpus_per_sm = spec->cpus_per_sm,
    };
}

static Triga__Submitted *store(struct scheduler *scheduler, struct call *call,
                               const struct store_job *row, const Triga__JobSpec *spec)
{
    store_add_job(scheduler->db, row, rows_pack(spec, &call->arena));
    for (size_t i = 0; i < spec->n_after; i++)
        store_add_parent(scheduler->db, row->id, spec->after[i]);
    scheduler->marks.last_job = row->id;

    Triga__Submitted *submitted = CALL_NEW(call, submitted);
    submitted->job = row->id;
    return submitted;
}

static void warn_if_it_never_fits(struct scheduler *scheduler, struct call *call,
                                  const Triga__JobSpec *spec, const struct core_job *job,
                                  Triga__Submitted *submitted)
{
    if (slurm_could_run(scheduler->slurm, job))
        return;
    for (size_t i = 0; i < job->option_count; i++) {
        struct tg_error why_not;
        if (core_could_fit(scheduler->core, job->user, &job->options[i], &why_not)) {
            submitted->n_warnings = 0;
            return;
        }
        MESSAGE_ADD(&call->arena, submitted, warnings,
                    tg_arena_format(&call->arena,
                                    "--on %s never fits this cluster, so the job waits for a new "
                                    "node: %s",
                                    spec->on[i], why_not.message));
    }
    submitted->never_fits = true;
}

static void warn_if_it_looks_late(struct scheduler *scheduler, struct call *call,
                                  const Triga__JobSpec *spec, Triga__Submitted *submitted)
{
    double now = scheduler_now(scheduler);
    double p90_end;
    double end = core_earliest_end(scheduler->core, now, submitted->job, &p90_end);
    if (!(p90_end - now > spec->deadline_s))
        return;
    bool is_hopeless = end - now > spec->deadline_s;
    MESSAGE_ADD(&call->arena, submitted, warnings,
                tg_arena_format(&call->arena, "the deadline of %s %s %s",
                                tg_duration_text(spec->deadline_s).text,
                                is_hopeless ? "looks unreachable: at best, the job should end in"
                                            : "is at risk: one time in ten, the job would need",
                                tg_duration_text((is_hopeless ? end : p90_end) - now).text));
}

struct admission {
    struct store_job row;
    struct core_job job;
    uint64_t doomed_by;
};

/* Every refusal belongs here, or a batch could be taken in part. */
static int prepare(struct scheduler *scheduler, struct call *call, const Triga__JobSpec *spec,
                   uint32_t task_count, struct admission *admission, struct tg_error *err)
{
    admission->row = describe(scheduler, call, spec, task_count);
    if (check_parents(scheduler, call, spec, &admission->doomed_by, err) < 0 ||
        rows_to_job(&admission->row, &admission->job, &call->arena, err) < 0 ||
        check_device_types(scheduler, spec, &admission->job, err) < 0 ||
        sharing_admit(scheduler, &admission->row, &admission->job, err) < 0)
        return -1;
    admission->job.after = spec->after;
    admission->job.after_count = spec->n_after;
    return 0;
}

int submit_vet(struct scheduler *scheduler, struct call *call, const Triga__JobSpec *spec,
               uint32_t task_count, struct core_job *job, struct tg_error *err)
{
    struct admission admission;
    if (prepare(scheduler, call, spec, task_count, &admission, err) < 0)
        return -1;
    *job = admission.job;
    return 0;
}

/* It ends as it would have if its parent had failed a moment later, so that a script need not
 * win a race. */
static Triga__Submitted *admit_doomed(struct scheduler *scheduler, struct call *call,
                                      const Triga__JobSpec *spec, const struct admission *admission)
{
    Triga__Submitted *submitted = store(scheduler, call, &admission->row, spec);
    scheduler_cancel_unadmitted(scheduler, &admission->row, "dependency_failed");
    MESSAGE_ADD(&call->arena, submitted, warnings,
                tg_arena_format(&call->arena,
                                "job %" PRIu64 " did not succeed, so this one is cancelled",
                                admission->doomed_by));
    return submitted;
}

Triga__Submitted *submit_admit(struct scheduler *scheduler, struct call *call,
                               const Triga__JobSpec *spec, uint32_t task_count,
                               struct tg_error *err)
{
    struct admission admission;
    if (prepare(scheduler, call, spec, task_count, &admission, err) < 0)
        return NULL;
    if (admission.doomed_by)
        return admit_doomed(scheduler, call, spec, &admission);
    if (core_submit(scheduler->core, scheduler_now(scheduler), &admission.job, err) < 0)
        return NULL;
    Triga__Submitted *submitted = store(scheduler, call, &admission.row, spec);
    scheduler_settle(scheduler);

    if (spec->n_roles > 0)
        gang_notes_warn(scheduler, spec, submitted, &call->arena);
    else
        warn_if_it_never_fits(scheduler, call, spec, &admission.job, submitted);
    if (spec->deadline_s > 0)
        warn_if_it_looks_late(scheduler, call, spec, submitted);
    return submitted;
}

int submit_check_space(const struct scheduler *scheduler, struct tg_error *err)
{
    if (!scheduler_is_short_of_space(scheduler, SPACE_FOR_JOBS))
        return 0;
    return tg_fail(err, ENOSPC,
                   "the daemon's disk has less than %s free, so it takes no new jobs; free some "
                   "space under %s",
                   tg_size_text(scheduler->config->reserve_bytes).text, scheduler->config->folder);
}

int handle_submit(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    Triga__JobSpec *spec = call->request->submit;
    uint32_t task_count;
    if (spec_check(spec, &task_count, &call->request_arena, err) < 0 ||
        submit_check_space(scheduler, err) < 0)
        return -1;
    if ((spec->inputs[0] || spec->task_inputs[0] || spec->design[0]) && !call->worked)
        return call_offload(call, check_inputs, scheduler->files);
    call->reply.body_case = TRIGA__REPLY__BODY_SUBMITTED;
    call->reply.submitted = submit_admit(scheduler, call, spec, task_count, err);
    return call->reply.submitted ? CALL_DONE : -1;
}
