#include <math.h>

#include "cli/commands/commands.h"
#include "cli/describe_node.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/units.h"

static const struct tg_syntax syntax = {
    .usage = "triga nodes",
    .summary = "Lists the nodes and their devices, and says which cluster this is.",
    .details = "CPUs, memory and devices are shown as booked/offered. FOREIGN is the GPU memory\n"
               "that programs outside the queue use, and SMS counts multiprocessors.",
};

static void add_words(struct table *table, char *const *words, size_t count, const char *if_none)
{
    struct tg_buffer list = {0};
    for (size_t i = 0; i < count; i++)
        tg_buffer_printf(&list, "%s%s", i ? "," : "", words[i]);
    table_add(table, "%s", count > 0 ? list.data : if_none);
    tg_buffer_fini(&list);
}

static void add_node(struct table *table, const Triga__NodeList__Node *node)
{
    const Triga__NodeInfo *info = node->info;
    table_add(table, "%s", info->name);
    table_add(table, "%s", node->state);
    table_add(table, "%g/%u", describe_booked_cpus(node), info->cpus);
    table_add(table, "%s/%s", tg_size_text(node->booked_memory_bytes).text,
              tg_size_text(info->memory_bytes).text);
    add_words(table, info->labels, info->n_labels, "");
    add_words(table, info->enforced, info->n_enforced, "nothing");
    table_add(table, "%s", info->cpu_model);
}

static void add_device(struct table *table, const Triga__NodeList__Node *node, size_t index)
{
    const Triga__Device *device = node->info->devices[index];
    table_add(table, "%s", node->info->name);
    table_add(table, "%s", device->name);
    table_add(table, "%s%s", device->simulated ? "simulated " : "", device->type);
    table_add(table, "%s", device->model);
    table_add(table, "%g/1", describe_booked_share(node, index));
    table_add(table, "%s", device->memory_bytes ? tg_size_text(device->memory_bytes).text : "");
    if (!*device->fault && describe_quarantine_s(node, index) > 0)
        table_add(table, "in quarantine for %s",
                  tg_duration_text(describe_quarantine_s(node, index)).text);
    else
        table_add(table, "%s", *device->fault ? device->fault : "healthy");
}

static void add_reading(struct table *table, const Triga__NodeList__Node *node, size_t index)
{
    const Triga__Device *device = node->info->devices[index];
    const Triga__Reading *seen = reading_find(node->readings, node->n_readings, device->name);
    if (!seen)
        return;
    uint64_t foreign = device->foreign_memory_bytes;
    table_add(table, "%s", node->info->name);
    table_add(table, "%s", device->name);
    table_add(table, "%s", describe_measure(100 * seen->utilisation, "%").text);
    table_add(table, "%s", describe_used_memory(seen).text);
    table_add(table, "%s", foreign ? tg_size_text(foreign).text : "");
    table_add(table, "%s", describe_measure(seen->power_w, " W").text);
    table_add(table, "%s", describe_measure(seen->temperature_c, " C").text);
    table_add(
        table, "%s",
        describe_measure(device->multiprocessors ? (double)device->multiprocessors : NAN, "").text);
    table_add(table, "%s", device->uuid);
}

static void print_unless_empty(struct table *table, const char *const *spare)
{
    if (table->cells.count > table->columns) {
        putchar('\n');
        table_show(table, spare);
    }
    table_fini(table);
}

static void print_notes(const Triga__NodeList__Node *node)
{
    const Triga__NodeInfo *info = node->info;
    if (node->drained)
        terminal_say("Node %s is drained%s%s", info->name, node->drain_reason.len ? ": " : ".",
                     bytes_text(node->drain_reason));
    if (isfinite(node->time_left_s))
        terminal_say("Node %s ends in %s.", info->name, tg_duration_text(node->time_left_s).text);
    if (node->reserved_s > 0)
        terminal_say("Node %s is reserved for %s%s for another %s.", info->name,
                     node->for_group ? "group " : "", node->reserved_for,
                     tg_duration_text(node->reserved_s).text);
    if (node->quarantine_s > 0)
        terminal_say("Node %s kept failing jobs, and is in quarantine for another %s.", info->name,
                     tg_duration_text(node->quarantine_s).text);
    if (*info->probe_fault)
        terminal_say("Node %s may lack devices: %s", info->name, info->probe_fault);
    for (size_t i = 0; i < info->n_withheld; i++)
        terminal_say("Node %s lacks the label %s: %s", info->name, info->withheld[i]->label,
                     info->withheld[i]->reason);
}

static void print_nodes(const struct cli *cli, const Triga__NodeList *list)
{
    struct table nodes = table_with_headings((const char *[]){
        "NODE", "STATE", "CPUS", "MEMORY", "LABELS", "ENFORCED", "PROCESSOR", NULL});
    struct table devices = table_with_headings(
        (const char *[]){"NODE", "DEVICE", "TYPE", "MODEL", "BOOKED", "MEMORY", "HEALTH", NULL});
    struct table readings = table_with_headings((const char *[]){
        "NODE", "DEVICE", "BUSY", "USED", "FOREIGN", "POWER", "TEMP", "SMS", "UUID", NULL});
    for (size_t i = 0; i < list->n_nodes; i++) {
        add_node(&nodes, list->nodes[i]);
        for (size_t device = 0; device < list->nodes[i]->info->n_devices; device++) {
            add_device(&devices, list->nodes[i], device);
            add_reading(&readings, list->nodes[i], device);
        }
    }

    terminal_say("Cluster: %s (%s)", cli->address, cli->found_by);
    putchar('\n');
    table_show(&nodes, (const char *[]){"PROCESSOR", "ENFORCED", "LABELS", "MEMORY", NULL});
    for (size_t i = 0; i < list->n_nodes; i++)
        print_notes(list->nodes[i]);
    print_unless_empty(&devices, (const char *[]){"MEMORY", "MODEL", "BOOKED", NULL});
    print_unless_empty(&readings,
                       (const char *[]){"UUID", "SMS", "FOREIGN", "TEMP", "POWER", NULL});
}

int command_nodes(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    if (cli_parse_bare(cli, &syntax, argc, argv, NULL, NULL, err) < 0)
        return -1;
    const Triga__NodeList *list = remote_nodes(cli, err);
    if (!list)
        return -1;
    cli->result = json_array();
    for (size_t i = 0; i < list->n_nodes; i++)
        json_array_append_new(cli->result, describe_node_json(list->nodes[i], cli->address));
    if (!cli->json)
        print_nodes(cli, list);
    return 0;
}
