#include "cli/top/page.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/describe.h"
#include "cli/describe_node.h"
#include "cli/table.h"
#include "common/clock.h"
#include "common/text.h"

enum {
    BAR_CELLS = 8
};

/* A node's processors and main memory count as one more device. */
struct device {
    const char *name;
    const char *type;
    const char *model;
    const char *state;
    bool is_simulated;
    bool is_connected;
    double booked;
    double capacity;
};

static bool is_connected(const Triga__NodeList__Node *node)
{
    return strcmp(node->state, "disconnected") != 0 && strcmp(node->state, "lost") != 0;
}

/* Index 0 is the processors. */
static struct device device_at(const Triga__NodeList__Node *node, size_t index)
{
    const Triga__NodeInfo *info = node->info;
    struct device found = {
        .name = READING_HOST,
        .type = READING_HOST,
        .model = info->cpu_model,
        .state = node->state,
        .is_connected = is_connected(node),
        .booked = describe_booked_cpus(node),
        .capacity = info->cpus,
    };
    if (index == 0)
        return found;

    const Triga__Device *device = info->devices[index - 1];
    found.name = device->name;
    found.type = device->type;
    found.model = device->model;
    found.is_simulated = device->simulated;
    found.booked = describe_booked_share(node, index - 1);
    found.capacity = 1;
    if (found.is_connected && describe_quarantine_s(node, index - 1) > 0)
        found.state = "quarantined";
    if (found.is_connected && *device->fault)
        found.state = "faulty";
    return found;
}

static const char *label(bool is_simulated)
{
    return is_simulated ? "simulated " : "";
}

static void add_share(struct table *table, double share)
{
    if (!(share >= 0 && share <= 1)) {
        table_add(table, "%s", "");
        return;
    }
    int filled = (int)lround(share * BAR_CELLS);
    table_add(table, "%3.0f%% %.*s%.*s", floor(100 * share), filled, "########", BAR_CELLS - filled,
              "........");
}

static void add_device(struct table *table, const Triga__NodeList__Node *node, struct device device)
{
    const Triga__Reading *seen = reading_find(node->readings, node->n_readings, device.name);
    table_add(table, "%s", node->info->name);
    table_add(table, "%s%s", label(device.is_simulated), device.name);
    table_add(table, "%s", device.state);
    table_add(table, "%g/%g", device.booked, device.capacity);
    add_share(table, seen ? seen->utilisation : NAN);
    table_add(table, "%s", describe_used_memory(seen).text);
    table_add(table, "%s", describe_measure(seen ? seen->power_w : NAN, " W").text);
    table_add(table, "%s", describe_measure(seen ? seen->temperature_c : NAN, " C").text);
    table_add(table, "%s", device.model);
}

static struct table list_devices(const Triga__NodeList *list)
{
    struct table table = table_with_headings((const char *[]){
        "NODE", "DEVICE", "STATE", "BOOKED", "BUSY", "MEMORY", "POWER", "TEMP", "MODEL", NULL});
    for (size_t i = 0; i < list->n_nodes; i++)
        for (size_t index = 0; index <= list->nodes[i]->info->n_devices; index++)
            add_device(&table, list->nodes[i], device_at(list->nodes[i], index));
    return table;
}

static struct table list_running(const Triga__Overview *jobs, struct tg_arena *arena)
{
    struct table table = table_with_headings((const char *[]){
        "ID", "USER", "NODE", "DEVICE", "TASKS", "TIME", "DONE", "LEFT", "NAME", "VALUES", NULL});
    for (size_t i = 0; i < jobs->n_running; i++) {
        const Triga__JobStatus *job = jobs->running[i];
        table_add(&table, "%" PRIu64, job->id);
        table_add(&table, "%s", job->user);
        table_add(&table, "%s", job->node);
        table_add(&table, "%s", describe_device(job, arena));
        table_add(&table, "%u/%u", describe_tasks_ended(job), describe_task_total(job));
        table_add(&table, "%s", tg_duration_text(fmax(tg_wall_s() - job->started_at, 0)).text);
        table_add(&table, "%s", describe_measure(floor(100 * job->share_done), "%").text);
        table_add(&table, "%s", tg_duration_text(job->left_s).text);
        table_add(&table, "%s", describe_title(job, arena));
        table_add(&table, "%s", describe_values(job, arena));
    }
    return table;
}

static struct table list_queue(const struct overview *overview, struct tg_arena *arena)
{
    struct table table = table_with_headings((const char *[]){
        "ID", "USER", "REASON", "TASKS", "WAITED", "STARTS", "PREDICTED", "NAME", NULL});
    for (size_t i = 0; i < overview->jobs->n_queued; i++) {
        const Triga__JobStatus *job = overview->jobs->queued[i];
        double start_s = overview_start_s(overview, i);
        table_add(&table, "%" PRIu64, job->id);
        table_add(&table, "%s", job->user);
        table_add(&table, "%s", job->reason);
        table_add(&table, "%u/%u", describe_tasks_ended(job), describe_task_total(job));
        table_add(&table, "%s", tg_duration_text(fmax(tg_wall_s() - job->submitted_at, 0)).text);
        if (isfinite(start_s))
            table_add(&table, "in %s", tg_duration_text(start_s).text);
        else
            table_add(&table, "%s", "");
        table_add(&table, "%s", tg_duration_text(job->predicted_s).text);
        table_add(&table, "%s", describe_title(job, arena));
    }
    return table;
}

/* From the one that a narrow terminal misses least. */
static const char *const spare_columns[PANE_COUNT][TABLE_MAX_COLUMNS] = {
    [PANE_DEVICES] = {"MODEL", "TEMP", "POWER", "MEMORY", "BUSY", "STATE"},
    [PANE_RUNNING] = {"NODE", "TASKS", "VALUES", "USER", "TIME", "DEVICE", "LEFT"},
    [PANE_QUEUE] = {"PREDICTED", "TASKS", "WAITED", "USER", "STARTS"},
};

/* Empties the table. */
static void fill_pane(struct page *page, enum pane_id id, struct table table, size_t width)
{
    table_drop_columns(&table, spare_columns[id], width);
    char *text;
    size_t size;
    FILE *lines = open_memstream(&text, &size);
    if (!lines)
        abort(); /* out of memory */
    table_print(&table, width, lines);
    fclose(lines);

    struct pane *pane = &page->panes[id];
    char *rest = tg_arena_strdup(&page->arena, text);
    const char *headings = strsep(&rest, "\n");
    while (*rest)
        TG_PUSH(&pane->rows, strsep(&rest, "\n"));
    pane->headings = pane->rows.count > 0 ? headings : NULL;
    free(text);
}

typedef TG_ARRAY(struct device) totals_by_type;

static void add_to_totals(totals_by_type *totals, struct device device)
{
    if (!device.is_connected)
        return;
    TG_FOREACH (total, totals) {
        if (total->is_simulated == device.is_simulated && strcmp(total->type, device.type) == 0) {
            total->booked += device.booked;
            total->capacity += device.capacity;
            return;
        }
    }
    TG_PUSH(totals, device);
}

/* As in "Nodes 3/4 connected; booked cpu 12/64, gpu 3/8; policy rl". */
static const char *summarise(const struct overview *overview, struct tg_arena *arena)
{
    const Triga__NodeList *list = overview->nodes;
    totals_by_type totals = {0};
    size_t connected = 0;
    for (size_t i = 0; i < list->n_nodes; i++) {
        connected += is_connected(list->nodes[i]);
        for (size_t index = 0; index <= list->nodes[i]->info->n_devices; index++)
            add_to_totals(&totals, device_at(list->nodes[i], index));
    }

    struct tg_buffer text = {0};
    tg_buffer_printf(&text, "Nodes %zu/%zu connected", connected, list->n_nodes);
    TG_FOREACH (total, &totals)
        tg_buffer_printf(&text, "%s %s%s %g/%g", total == totals.items ? "; booked" : ",",
                         label(total->is_simulated), total->type, total->booked, total->capacity);
    tg_buffer_printf(&text, "; policy %s", overview->jobs->policy);
    char *printable = tg_text_printable(text.data);
    const char *summary = tg_arena_strdup(arena, printable);
    free(printable);
    tg_buffer_fini(&text);
    TG_ARRAY_FREE(&totals);
    return summary;
}

static void name_pane(struct page *page, enum pane_id id, const char *name, uint64_t total)
{
    struct pane *pane = &page->panes[id];
    pane->title = tg_arena_format(&page->arena, "%s: %" PRIu64, name, total);
    if (total > pane->rows.count)
        pane->title = tg_arena_format(&page->arena, "%s, of which the first %zu are listed",
                                      pane->title, pane->rows.count);
}

struct page page_lay_out(const struct overview *overview, size_t width)
{
    struct page page = {0};
    page.summary = summarise(overview, &page.arena);
    fill_pane(&page, PANE_DEVICES, list_devices(overview->nodes), width);
    fill_pane(&page, PANE_RUNNING, list_running(overview->jobs, &page.arena), width);
    fill_pane(&page, PANE_QUEUE, list_queue(overview, &page.arena), width);
    name_pane(&page, PANE_DEVICES, "Devices", page.panes[PANE_DEVICES].rows.count);
    name_pane(&page, PANE_RUNNING, "Running", overview->jobs->running_jobs);
    name_pane(&page, PANE_QUEUE, "Queued", overview->jobs->queued_jobs);
    return page;
}

void page_fini(struct page *page)
{
    for (size_t i = 0; i < PANE_COUNT; i++)
        TG_ARRAY_FREE(&page->panes[i].rows);
    tg_arena_fini(&page->arena);
}
