#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/units.h"

static const double milli = 1000;

static const struct tg_syntax syntax = {
    .usage = "triga nodes",
    .summary = "Lists the nodes and their devices, and says which cluster this is.",
    .details = "CPUs, memory and devices are shown as booked/offered. FOREIGN is the GPU memory\n"
               "that programs outside the queue use, and SMS counts multiprocessors.",
};

static double booked_share(const Triga__NodeList__Node *node, size_t device)
{
    return device < node->n_booked_device_milli ? node->booked_device_milli[device] / milli : 0;
}

static const Triga__Reading *find_reading(const Triga__NodeList__Node *node, size_t device)
{
    for (size_t i = 0; i < node->n_readings; i++)
        if (strcmp(node->readings[i]->device, node->info->devices[device]->name) == 0)
            return node->readings[i];
    return NULL;
}

static double quarantine_s(const Triga__NodeList__Node *node, size_t device)
{
    return device < node->n_device_quarantine_s ? node->device_quarantine_s[device] : 0;
}

static json_t *time_json(double seconds)
{
    return seconds > 0 ? tg_json_real(seconds) : json_null();
}

static json_t *amount_json(uint64_t amount)
{
    return amount ? json_integer((json_int_t)amount) : json_null();
}

static bool is_byte_count(double value)
{
    return value >= 0 && value < (double)INT64_MAX;
}

static json_t *device_json(const Triga__NodeList__Node *node, size_t index)
{
    const Triga__Device *device = node->info->devices[index];
    json_t *json = json_object();
    json_object_set_new(json, "name", tg_json_text(device->name));
    json_object_set_new(json, "type", tg_json_text(device->type));
    json_object_set_new(json, "model", tg_json_text(device->model));
    json_object_set_new(json, "uuid", tg_json_text(device->uuid));
    json_object_set_new(json, "memory_bytes", amount_json(device->memory_bytes));
    json_object_set_new(json, "multiprocessors", amount_json(device->multiprocessors));
    json_object_set_new(json, "booked", json_real(booked_share(node, index)));
    json_object_set_new(json, "foreign_memory_bytes",
                        json_integer((json_int_t)device->foreign_memory_bytes));
    json_object_set_new(json, "simulated", json_boolean(device->simulated));
    json_object_set_new(json, "healthy", json_boolean(!*device->fault));
    json_object_set_new(json, "quarantine_s", time_json(quarantine_s(node, index)));
    json_object_set_new(json, "fault", tg_json_text(device->fault));

    const Triga__Reading *seen = find_reading(node, index);
    json_object_set_new(json, "utilisation", tg_json_real(seen ? seen->utilisation : NAN));
    json_object_set_new(json, "used_memory_bytes",
                        seen && is_byte_count(seen->used_memory_bytes)
                            ? json_integer((json_int_t)seen->used_memory_bytes)
                            : json_null());
    json_object_set_new(json, "power_w", tg_json_real(seen ? seen->power_w : NAN));
    json_object_set_new(json, "temperature_c", tg_json_real(seen ? seen->temperature_c : NAN));
    return json;
}

static json_t *node_json(const struct cli *cli, const Triga__NodeList__Node *node)
{
    const Triga__NodeInfo *info = node->info;
    json_t *labels = json_array();
    for (size_t i = 0; i < info->n_labels; i++)
        json_array_append_new(labels, tg_json_text(info->labels[i]));
    json_t *withheld = json_array();
    for (size_t i = 0; i < info->n_withheld; i++)
        json_array_append_new(withheld, json_pack("{s:o, s:o}", "label",
                                                  tg_json_text(info->withheld[i]->label), "reason",
                                                  tg_json_text(info->withheld[i]->reason)));
    json_t *enforced = json_array();
    for (size_t i = 0; i < info->n_enforced; i++)
        json_array_append_new(enforced, tg_json_text(info->enforced[i]));
    json_t *devices = json_array();
    for (size_t i = 0; i < info->n_devices; i++)
        json_array_append_new(devices, device_json(node, i));

    json_t *json = json_object();
    json_object_set_new(json, "name", tg_json_text(info->name));
    json_object_set_new(json, "state", tg_json_text(node->state));
    json_object_set_new(json, "drained", json_boolean(node->drained));
    json_object_set_new(json, "drain_reason", tg_json_text(bytes_text(node->drain_reason)));
    json_object_set_new(json, "time_left_s", tg_json_real(node->time_left_s));
    json_object_set_new(json, "reserved_for", tg_json_text(node->reserved_for));
    json_object_set_new(json, "reserved_for_group", json_boolean(node->for_group));
    json_object_set_new(json, "reserved_s", time_json(node->reserved_s));
    json_object_set_new(json, "quarantine_s", time_json(node->quarantine_s));
    json_object_set_new(json, "probe_fault", tg_json_text(info->probe_fault));
    json_object_set_new(json, "user", tg_json_text(node->user));
    json_object_set_new(json, "cpu_model", tg_json_text(info->cpu_model));
    json_object_set_new(json, "cpus", json_integer(info->cpus));
    json_object_set_new(json, "booked_cpus", json_real(node->booked_cpu_milli / milli));
    json_object_set_new(json, "memory_bytes", json_integer((json_int_t)info->memory_bytes));
    json_object_set_new(json, "booked_memory_bytes",
                        json_integer((json_int_t)node->booked_memory_bytes));
    json_object_set_new(json, "attempts", json_integer(node->attempts));
    json_object_set_new(json, "labels", labels);
    json_object_set_new(json, "withheld_labels", withheld);
    json_object_set_new(json, "enforced", enforced);
    json_object_set_new(json, "devices", devices);
    json_object_set_new(json, "version", tg_json_text(info->version));
    json_object_set_new(json, "server", tg_json_text(cli->address));
    return json;
}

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
    table_add(table, "%g/%u", node->booked_cpu_milli / milli, info->cpus);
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
    table_add(table, "%g/1", booked_share(node, index));
    table_add(table, "%s", device->memory_bytes ? tg_size_text(device->memory_bytes).text : "");
    if (!*device->fault && quarantine_s(node, index) > 0)
        table_add(table, "in quarantine for %s", tg_duration_text(quarantine_s(node, index)).text);
    else
        table_add(table, "%s", *device->fault ? device->fault : "healthy");
}

static void add_measure(struct table *table, double value, const char *unit)
{
    if (isfinite(value))
        table_add(table, "%.0f%s", value, unit);
    else
        table_add(table, "%s", "");
}

static void add_reading(struct table *table, const Triga__NodeList__Node *node, size_t index)
{
    const Triga__Device *device = node->info->devices[index];
    const Triga__Reading *seen = find_reading(node, index);
    if (!seen)
        return;
    double used = seen->used_memory_bytes;
    uint64_t foreign = device->foreign_memory_bytes;
    table_add(table, "%s", node->info->name);
    table_add(table, "%s", device->name);
    add_measure(table, 100 * seen->utilisation, "%");
    table_add(table, "%s", is_byte_count(used) ? tg_size_text((uint64_t)used).text : "");
    table_add(table, "%s", foreign ? tg_size_text(foreign).text : "");
    add_measure(table, seen->power_w, " W");
    add_measure(table, seen->temperature_c, " C");
    add_measure(table, device->multiprocessors ? (double)device->multiprocessors : NAN, "");
    table_add(table, "%s", device->uuid);
}

static void print_unless_empty(struct table *table)
{
    if (table->cells.count > table->columns) {
        putchar('\n');
        table_print(table, terminal_columns(STDOUT_FILENO), stdout);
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
    table_print(&nodes, terminal_columns(STDOUT_FILENO), stdout);
    for (size_t i = 0; i < list->n_nodes; i++)
        print_notes(list->nodes[i]);
    print_unless_empty(&devices);
    print_unless_empty(&readings);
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
        json_array_append_new(cli->result, node_json(cli, list->nodes[i]));
    if (!cli->json)
        print_nodes(cli, list);
    return 0;
}
