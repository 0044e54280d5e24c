#include "cli/target.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/tasks.h"

Triga__Target target_of_job(uint64_t job)
{
    Triga__Target target = TRIGA__TARGET__INIT;
    target.job = job;
    return target;
}

Triga__Target target_of_task(uint64_t job, const Triga__JobSpec *spec, uint32_t task)
{
    Triga__Target target = target_of_job(job);
    target.one_task = true;
    target.index = tasks_label(spec, task);
    return target;
}

/* Returns the text after the number, or NULL. */
static const char *read_number(const char *text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)text[0]) && errno == 0 ? end : NULL;
}

int target_parse(const char *text, Triga__Target *target, struct tg_error *err)
{
    int64_t job;
    const char *rest = read_number(text, &job);
    *target = target_of_job((uint64_t)job);
    if (rest && *rest == '.') {
        target->one_task = true;
        rest = read_number(rest + 1, &target->index);
    }
    if (!rest || *rest)
        return tg_fail(err, EINVAL, "'%s' is not a job's id; write 12, or 12.3 for one task", text);
    return 0;
}

int target_parse_range(const char *text, struct target_range *range, struct tg_error *err)
{
    int64_t first;
    int64_t last;
    const char *rest = read_number(text, &first);
    *range = (struct target_range){target_of_job((uint64_t)first), 0};
    if (!rest || *rest != '-')
        return target_parse(text, &range->first, err);
    rest = read_number(rest + 1, &last);
    if (!rest || *rest || first < 1 || last < first)
        return tg_fail(err, EINVAL, "'%s' is not a range of ids; write 10-25, the lower first",
                       text);
    range->last = (uint64_t)last;
    return 0;
}

struct target_text target_text(Triga__Target target)
{
    struct target_text out;
    if (target.one_task)
        snprintf(out.text, sizeof out.text, "%" PRIu64 ".%" PRId64, target.job, target.index);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, target.job);
    return out;
}

uint32_t target_job_size(const Triga__JobSpec *spec)
{
    struct tg_error unused;
    uint32_t count;
    return tasks_count(spec, &count, &unused) < 0 ? 0 : count;
}

bool target_has_one_result(const Triga__JobSpec *spec)
{
    return spec->kind == TRIGA__JOB_SPEC__KIND__TRAIN && spec->n_roles > 0;
}

struct task_span target_tasks(Triga__Target target, const Triga__JobSpec *spec)
{
    uint32_t task;
    if (!target.one_task)
        return (struct task_span){0, target_job_size(spec)};
    if (!tasks_find_label(spec, target.index, &task))
        return (struct task_span){0, 0};
    return (struct task_span){task, task + 1};
}
