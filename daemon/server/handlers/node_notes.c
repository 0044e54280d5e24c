#include "daemon/server/handlers/node_notes.h"

#include <strings.h>

#include "common/text.h"
#include "common/units.h"

enum {
    MOST_NOTES = 8
};

struct notes {
    struct tg_buffer *text;
    const struct scheduler *scheduler;
    const struct core_waiting *job;
    size_t count;
};

static bool has_label(const Triga__NodeInfo *info, const char *label, size_t length)
{
    for (size_t i = 0; i < info->n_labels; i++)
        if (strlen(info->labels[i]) == length && memcmp(info->labels[i], label, length) == 0)
            return true;
    return false;
}

/* Whether the node, when empty, has what the shape asks for besides devices. */
static bool host_suits(const Triga__NodeInfo *info, const struct shape *shape)
{
    for (const char *label = shape->labels; *label; label = strchr(label, ',') + 1)
        if (!has_label(info, label, strcspn(label, ",")))
            return false;
    return (!*shape->node || strcmp(shape->node, info->name) == 0) &&
           (*shape->device_type || shape_model_matches(shape->model, info->cpu_model)) &&
           shape->cpu_milli <= info->cpus * SHAPE_WHOLE &&
           shape->memory_bytes <= info->memory_bytes;
}

static bool device_suits(const Triga__Device *device, const struct shape *shape)
{
    return strcasecmp(device->type, shape->device_type) == 0 &&
           (shape->simulated || !device->simulated) &&
           shape->device_memory_bytes <= device->memory_bytes &&
           shape_model_matches(shape->model, device->model);
}

/* A NULL device stands for the node's CPUs. */
static bool is_wanted(const struct core_waiting *job, const struct node *node,
                      const Triga__Device *device)
{
    for (size_t i = 0; i < job->option_count; i++) {
        const struct shape *shape = &job->options[i];
        if (host_suits(node->info, shape) &&
            (device ? device_suits(device, shape) : !*shape->device_type))
            return true;
    }
    return false;
}

static bool has_room(struct notes *notes)
{
    return notes->count++ < MOST_NOTES;
}

/* A NULL device stands for the whole node. */
static void note_quarantine(struct notes *notes, const struct node *node, const char *device)
{
    double left_s = core_quarantined_until(notes->scheduler->core, node->id, device) -
                    scheduler_now(notes->scheduler);
    if (left_s > 0 && has_room(notes))
        tg_buffer_printf(notes->text, " %s%s %s is in quarantine for another %s.",
                         device ? device : "", device ? " of node" : "Node", node->name,
                         tg_duration_text(left_s).text);
}

static void note_reservation(struct notes *notes, const struct node *node)
{
    struct tg_arena arena = {0};
    struct store_reservation reservation;
    double now = scheduler_now(notes->scheduler);
    if (store_find_reservation(notes->scheduler->db, node->id, now, &reservation, &arena) &&
        has_room(notes))
        tg_buffer_printf(notes->text, " Node %s is reserved for %s%s for another %s.", node->name,
                         reservation.is_group ? "group " : "", reservation.owner,
                         tg_duration_text(reservation.until - now).text);
    tg_arena_fini(&arena);
}

static void note_device(struct notes *notes, const struct node *node, const Triga__Device *device)
{
    note_quarantine(notes, node, device->name);
    if (device->fault[0] && has_room(notes))
        tg_buffer_printf(notes->text, " %s of node %s is unhealthy: %s.", device->name, node->name,
                         device->fault);
    if (!device->fault[0] && device->foreign_memory_bytes > 0 && has_room(notes))
        tg_buffer_printf(notes->text,
                         " Programs outside the queue use about %s of the %s on %s of node %s.",
                         tg_size_text(device->foreign_memory_bytes).text,
                         tg_size_text(device->memory_bytes).text, device->name, node->name);
}

static bool asks_for_label(const struct core_waiting *job, const char *wanted)
{
    for (size_t i = 0; i < job->option_count; i++)
        for (const char *label = job->options[i].labels; *label; label = strchr(label, ',') + 1)
            if (tg_text_starts_with(label, wanted) && label[strlen(wanted)] == ',')
                return true;
    return false;
}

static void note_withheld(struct notes *notes, const struct node *node)
{
    for (size_t i = 0; i < node->info->n_withheld; i++) {
        const Triga__WithheldLabel *withheld = node->info->withheld[i];
        if (asks_for_label(notes->job, withheld->label) && has_room(notes))
            tg_buffer_printf(notes->text, " Node %s lacks the label %s: %s.", node->name,
                             withheld->label, withheld->reason);
    }
}

static void note_node(struct notes *notes, const struct node *node)
{
    note_withheld(notes, node);
    bool wanted = is_wanted(notes->job, node, NULL);
    for (size_t i = 0; i < node->info->n_devices; i++) {
        if (!is_wanted(notes->job, node, node->info->devices[i]))
            continue;
        wanted = true;
        if (!node->drained)
            note_device(notes, node, node->info->devices[i]);
    }
    if (wanted) {
        note_quarantine(notes, node, NULL);
        note_reservation(notes, node);
    }
    if (wanted && node->drained && has_room(notes))
        tg_buffer_printf(notes->text, " Node %s is drained%s%s.", node->name,
                         node->drained[0] ? ": " : "", node->drained);
}

void node_notes_add(struct tg_buffer *text, const struct scheduler *scheduler,
                    const struct core_waiting *job)
{
    struct notes notes = {text, scheduler, job, 0};
    TG_FOREACH (node, &scheduler->nodes.by_id)
        if ((*node)->info->serves_everyone || (*node)->uid == job->user)
            note_node(&notes, *node);
    if (notes.count > MOST_NOTES)
        tg_buffer_printf(text, " 'triga nodes' shows %zu more such.", notes.count - MOST_NOTES);
}
