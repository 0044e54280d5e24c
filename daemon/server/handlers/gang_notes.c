#include "daemon/server/handlers/gang_notes.h"

#include <math.h>

#include "common/macros.h"
#include "daemon/server/spec.h"

static void warn_if_it_never_fits(struct scheduler *scheduler, Triga__Submitted *submitted,
                                  struct tg_arena *arena)
{
    struct core_why *why = tg_arena_calloc(arena, 1, sizeof *why);
    if (core_why(scheduler->core, scheduler_now(scheduler), submitted->job, why) &&
        !why->options->model)
        MESSAGE_ADD(arena, submitted, warnings,
                    tg_arena_format(arena,
                                    "the gang never fits this cluster, so it waits for a new node: "
                                    "%s",
                                    why->options->detail));
}

/* Of the GPUs that the shape accepts; 0 if none is known to have any. */
static uint32_t fewest_multiprocessors(const struct node_table *nodes, const struct shape *shape)
{
    uint32_t fewest = 0;
    TG_FOREACH (node, &nodes->by_id) {
        for (size_t i = 0; i < (*node)->info->n_devices; i++) {
            const Triga__Device *device = (*node)->info->devices[i];
            if (device->multiprocessors && strcmp(device->type, shape->device_type) == 0 &&
                shape_model_matches(shape->model, device->model) &&
                (!fewest || device->multiprocessors < fewest))
                fewest = device->multiprocessors;
        }
    }
    return fewest;
}

static void warn_of_too_few_actors(const struct node_table *nodes, const Triga__JobSpec *spec,
                                   Triga__Submitted *submitted, struct tg_arena *arena)
{
    double threads = 0;
    double multiprocessors = 0;
    for (size_t i = 0; i < spec->n_roles; i++) {
        const Triga__Role *role = spec->roles[i];
        struct shape shape;
        struct tg_error never; /* It is in canonical form. */
        shape_parse(role->on[0], &shape, &never);
        uint32_t milli = *shape.device_type ? shape.device_milli : shape.cpu_milli;
        double amount = milli ? (double)milli / SHAPE_WHOLE : 1;
        if (*shape.device_type)
            multiprocessors += role->least * amount * fewest_multiprocessors(nodes, &shape);
        else
            threads += role->most * amount;
    }
    if (threads > 0 && threads < multiprocessors && spec->cpus_per_sm == 0)
        MESSAGE_ADD(arena, submitted, warnings,
                    tg_arena_format(arena,
                                    "its actors have at most %g CPU threads beside %g GPU "
                                    "multiprocessors; it takes about one each to keep a GPU busy",
                                    threads, multiprocessors));
}

void gang_notes_warn(struct scheduler *scheduler, const Triga__JobSpec *spec,
                     Triga__Submitted *submitted, struct tg_arena *arena)
{
    warn_if_it_never_fits(scheduler, submitted, arena);
    warn_of_too_few_actors(&scheduler->nodes, spec, submitted, arena);
}

Triga__JobDetails__Gang *gang_notes_describe(struct scheduler *scheduler, uint64_t job,
                                             struct tg_arena *arena)
{
    struct core_gang gang;
    if (!core_find_gang(scheduler->core, job, &gang))
        return NULL;
    const Triga__JobSpec *spec = spec_load(scheduler->db, job, arena);
    Triga__JobDetails__Gang *described = message_new(arena, &triga__job_details__gang__descriptor);
    uint32_t running = 0;
    for (size_t i = 0; i < spec->n_roles; i++) {
        MESSAGE_ADD(arena, described, running, gang.running[i]);
        running += gang.running[i];
    }
    described->cpus_per_sm =
        gang.threads > 0 && gang.multiprocessors > 0 ? gang.threads / gang.multiprocessors : NAN;
    return running > 0 ? described : NULL;
}

void gang_notes_explain(struct scheduler *scheduler, uint64_t job, struct tg_buffer *text)
{
    struct core_gang gang;
    if (!core_find_gang(scheduler->core, job, &gang))
        return;
    struct tg_arena arena = {0};
    const Triga__JobSpec *spec = spec_load(scheduler->db, job, &arena);
    tg_buffer_printf(text, " It is a gang, which needs at once:");
    for (size_t i = 0; i < spec->n_roles; i++) {
        const Triga__Role *role = spec->roles[i];
        tg_buffer_printf(text, " %u x %s on %s%s%s", role->least, role->name, role->on[0],
                         role->n_on > 1 ? " or another shape" : "",
                         role->spread ? ", a node each" : "");
        if (gang.running[i] > 0)
            tg_buffer_printf(text, " (%u of up to %u running)", gang.running[i], role->most);
        tg_buffer_printf(text, "%s", i + 1 < spec->n_roles ? ";" : ".");
    }
    if (gang.threads > 0 && gang.threads < gang.multiprocessors)
        tg_buffer_printf(text,
                         " Its actors have %g CPU threads beside %g GPU multiprocessors, or %.2f "
                         "each, so the GPU may wait for them.",
                         gang.threads, gang.multiprocessors, gang.threads / gang.multiprocessors);
    tg_arena_fini(&arena);
}
