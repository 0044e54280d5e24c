#include "agents/node/shepherd/pen.h"

#include <sys/stat.h>

#include "agents/node/device_filter.h"

/* Beside its tasks, a shepherd outlives whatever is done to the agent's own cgroup. */
static int join_keepers(const char *subtree, struct tg_arena *arena, struct tg_error *err)
{
    static bool joined;
    joined = joined || cgroup_move_in(cgroup_for_keepers(subtree, arena), err) == 0;
    return joined ? 0 : -1;
}

static int build(struct pen *pen, const Triga__Assignment *assignment, struct tg_error *err)
{
    const Triga__Containment *terms = assignment->containment;
    if (join_keepers(terms->subtree, &pen->arena, err) < 0)
        return -1;
    pen->cgroup = cgroup_for_task(terms->subtree, assignment->shepherd, &pen->arena);
    pen->limits_memory = terms->memory;
    if (mkdir(pen->cgroup, 0755) < 0)
        return tg_fail_errno(err, "cannot create the cgroup %s", pen->cgroup);
    if (terms->n_denied_files > 0 &&
        device_filter_attach(pen->cgroup, terms->denied_files, terms->n_denied_files, err) < 0)
        return -1;
    return pen_limit(pen, assignment, err);
}

int pen_open(struct pen *pen, const Triga__Assignment *assignment, struct tg_error *err)
{
    *pen = (struct pen){0};
    if (!assignment->containment || build(pen, assignment, err) == 0)
        return 0;
    pen_close(pen);
    return -1;
}

void pen_close(struct pen *pen)
{
    if (pen->cgroup)
        cgroup_destroy(pen->cgroup);
    tg_arena_fini(&pen->arena);
    *pen = (struct pen){0};
}

int pen_limit(const struct pen *pen, const Triga__Assignment *assignment, struct tg_error *err)
{
    const Triga__Start *start = assignment->start;
    if (!pen->cgroup)
        return 0;
    if (pen->limits_memory && cgroup_limit_memory(pen->cgroup, start->memory_limit_bytes, err) < 0)
        return -1;
    return assignment->containment->cpu ? cgroup_limit_cpu(pen->cgroup, start->cpu_milli, err) : 0;
}

void pen_kill(const struct pen *pen)
{
    if (pen->cgroup)
        cgroup_kill(pen->cgroup);
}

struct cgroup_usage pen_usage(const struct pen *pen)
{
    return pen->cgroup ? cgroup_usage(pen->cgroup) : (struct cgroup_usage){0};
}
