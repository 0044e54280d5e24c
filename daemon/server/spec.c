#include "daemon/server/spec.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/digest.h"
#include "common/macros.h"
#include "common/units.h"
#include "db/jobs.h"
#include "policies/shape.h"
#include "proto/limits.h"
#include "proto/message.h"
#include "proto/status.h"
#include "proto/tasks.h"

enum {
    SUMMARY_BYTES = 200,
    MAX_ARGUMENT_BYTES = 128 * 1024 - 1, /* Linux's limit on one argument or variable */
};

static int check_texts(const char *what, const ProtobufCBinaryData *texts, size_t count,
                       struct tg_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes_hold_nul(texts[i]))
            return tg_fail(err, EINVAL, "%s holds a NUL byte", what);
        if (texts[i].len > MAX_ARGUMENT_BYTES)
            return tg_fail(err, EINVAL, "%s is longer than the limit of 128 KiB; put it in a file",
                           what);
    }
    return 0;
}

static int check_command(const Triga__JobSpec *spec, struct tg_error *err)
{
    if ((unsigned)spec->kind > TRIGA__JOB_SPEC__KIND__TRAIN)
        return tg_fail(err, EINVAL, "this daemon does not know the job's kind; upgrade it");
    if (spec->n_argv == 0 || spec->argv[0].len == 0)
        return tg_fail(err, EINVAL, "the job has no command");
    if (spec->name.len > MAX_NAME_BYTES || strlen(spec->program) > MAX_NAME_BYTES)
        return tg_fail(err, EINVAL, "a name may have at most %d bytes", MAX_NAME_BYTES);
    if (check_texts("an argument", spec->argv, spec->n_argv, err) < 0 ||
        check_texts("the name", &spec->name, 1, err) < 0 ||
        check_texts("a variable", spec->environment, spec->n_environment, err) < 0)
        return -1;
    for (size_t i = 0; i < spec->n_environment; i++) {
        const char *variable = bytes_text(spec->environment[i]);
        if (variable[0] == '=' || !strchr(variable, '='))
            return tg_fail(err, EINVAL, "each variable must be given as NAME=VALUE");
    }
    return 0;
}

static int check_files(const Triga__JobSpec *spec, struct tg_error *err)
{
    if ((spec->inputs[0] && !tg_digest_is_valid(spec->inputs)) ||
        (spec->design[0] && !tg_digest_is_valid(spec->design)) ||
        (spec->task_inputs[0] && !tg_digest_is_valid(spec->task_inputs)))
        return tg_fail(err, EINVAL, "a manifest must be named by its SHA-256, in lower-case hex");
    if (spec->submitted_from && check_texts("a path", &spec->submitted_from->path, 1, err) < 0)
        return -1;
    if (check_texts("a path", spec->collect, spec->n_collect, err) < 0 ||
        check_texts("a path", &spec->cwd, 1, err) < 0)
        return -1;
    return check_texts("a path", &spec->out, 1, err);
}

static bool is_amount(double value)
{
    return isfinite(value) && value >= 0;
}

static int check_numbers(const Triga__JobSpec *spec, struct tg_error *err)
{
    if (!is_amount(spec->time_limit_s) || !is_amount(spec->deadline_s) || !is_amount(spec->work))
        return tg_fail(err, EINVAL,
                       "--time, --deadline and the work must be finite, and 0 or more");
    if (!is_amount(spec->cpus_per_sm))
        return tg_fail(err, EINVAL, "--cpus-per-sm must be finite, and 0 or more");
    if (!is_amount(spec->grace_s) || spec->grace_s > MAX_GRACE_S)
        return tg_fail(err, EINVAL, "--grace may be at most %s",
                       tg_duration_text(MAX_GRACE_S).text);
    if (spec->grace_s > 0 && spec->terminal)
        return tg_fail(err, EINVAL, "a job with a terminal cannot move; leave out --checkpoint");
    if (spec->most_running > 0 && spec->n_roles > 0)
        return tg_fail(err, EINVAL, "the members of a gang run together, so it takes no %%N");
    if (spec->retries > MAX_RETRIES)
        return tg_fail(err, EINVAL, "--retries may be at most %d", MAX_RETRIES);
    if (spec->n_after > MAX_PARENTS)
        return tg_fail(err, EINVAL, "a job may come after at most %d others", MAX_PARENTS);
    return 0;
}

static int canonise_shapes(Triga__JobSpec *spec, struct tg_arena *arena, struct tg_error *err)
{
    if (spec->n_on > MAX_OPTIONS)
        return tg_fail(err, EINVAL, "--on may be given at most %d times", MAX_OPTIONS);
    if (spec->n_on == 0)
        MESSAGE_ADD(arena, spec, on, "cpu");
    for (size_t i = 0; i < spec->n_on; i++) {
        struct shape shape;
        if (shape_parse(spec->on[i], &shape, err) < 0)
            return tg_fail_within(err, "--on");
        if (shape.span)
            return tg_fail(err, EINVAL, "--on: a task runs on one node, so leave out span=");
        spec->on[i] = tg_arena_strdup(arena, shape_text(&shape).text);
    }
    return 0;
}

/* Each role gets its own shapes, and the job those of all its roles, in order. */
static int settle_roles(Triga__JobSpec *spec, struct tg_arena *arena, struct tg_error *err)
{
    Triga__JobSpec all = TRIGA__JOB_SPEC__INIT;
    for (size_t i = 0; i < spec->n_roles; i++) {
        Triga__Role *role = spec->roles[i];
        Triga__JobSpec own = {.on = role->n_on ? role->on : spec->on,
                              .n_on = role->n_on ? role->n_on : spec->n_on};
        if (role->n_argv > 0 && role->argv[0].len == 0)
            return tg_fail(err, EINVAL, "role %s has no command", role->name);
        if (check_texts("an argument", role->argv, role->n_argv, err) < 0 ||
            canonise_shapes(&own, arena, err) < 0)
            return tg_fail_within(err, "role %s", role->name);
        role->on = own.on;
        role->n_on = own.n_on;
        for (size_t k = 0; k < own.n_on; k++)
            MESSAGE_ADD(arena, &all, on, own.on[k]);
    }
    if (all.n_on > MAX_OPTIONS)
        return tg_fail(err, EINVAL, "a gang's roles may have at most %d shapes between them",
                       MAX_OPTIONS);
    spec->on = all.on;
    spec->n_on = all.n_on;
    return 0;
}

static int check_script(const Triga__Script *script, struct tg_error *err)
{
    if (script && check_texts("the script", &script->text, 1, err) < 0)
        return -1;
    return script ? check_texts("an argument", script->shell, script->n_shell, err) : 0;
}

int spec_check(Triga__JobSpec *spec, uint32_t *task_count, struct tg_arena *arena,
               struct tg_error *err)
{
    if (message_size(spec) > MAX_SPEC_BYTES)
        return tg_fail(err, EINVAL,
                       "the job's arguments and environment pass the limit of %s; send data with "
                       "--input instead",
                       tg_size_text(MAX_SPEC_BYTES).text);
    if (check_command(spec, err) < 0 || check_files(spec, err) < 0 ||
        check_numbers(spec, err) < 0 || canonise_shapes(spec, arena, err) < 0 ||
        tasks_count(spec, task_count, err) < 0 || check_script(spec->script, err) < 0 ||
        (spec->n_roles > 0 && settle_roles(spec, arena, err) < 0))
        return -1;
    if (spec->forward_input && *task_count > 1)
        return tg_fail(err, EINVAL, "only a job of one task can be sent standard input");
    return 0;
}

Triga__JobSpec *spec_load(struct sql *db, uint64_t job, struct tg_arena *arena)
{
    struct tg_error err;
    struct sql_blob blob = store_find_spec(db, job, arena);
    Triga__JobSpec *spec =
        message_unpack(arena, &triga__job_spec__descriptor, blob.data, blob.size, &err);
    return spec ? spec : message_new(arena, &triga__job_spec__descriptor);
}

const char **spec_arguments(const Triga__JobSpec *spec, size_t *count, struct tg_arena *arena)
{
    const char **arguments = tg_arena_calloc(arena, spec->n_argv + 1, sizeof *arguments);
    *count = 0;
    if (spec->kind != TRIGA__JOB_SPEC__KIND__COMMAND)
        arguments[(*count)++] = status_kind_name(spec->kind);
    for (size_t i = 0; i < spec->n_argv; i++)
        arguments[(*count)++] = bytes_text(spec->argv[i]);
    return arguments;
}

const char *spec_summary(const Triga__JobSpec *spec, struct tg_arena *arena)
{
    size_t count;
    const char **arguments = spec_arguments(spec, &count, arena);
    struct tg_buffer line = {0};
    for (size_t i = 0; i < count && line.size < SUMMARY_BYTES; i++) {
        const char *quote = !arguments[i][0] || strpbrk(arguments[i], " \t\n") ? "'" : "";
        tg_buffer_printf(&line, "%s%s%.*s%s", i ? " " : "", quote, SUMMARY_BYTES, arguments[i],
                         quote);
    }
    const char *summary =
        tg_arena_memdup(arena, line.data, TG_MIN(line.size, (size_t)SUMMARY_BYTES));
    tg_buffer_fini(&line);
    return summary;
}

void spec_hide_values(Triga__JobSpec *spec)
{
    for (size_t i = 0; i < spec->n_environment; i++)
        spec->environment[i].len = strcspn(bytes_text(spec->environment[i]), "=");
}

Triga__JobSpec__Kind spec_kind_named(const char *name)
{
    Triga__JobSpec__Kind kind = TRIGA__JOB_SPEC__KIND__TRAIN;
    while (kind > TRIGA__JOB_SPEC__KIND__COMMAND && strcmp(status_kind_name(kind), name) != 0)
        kind--;
    return kind;
}
