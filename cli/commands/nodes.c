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
    .details = "CPUs, memory and devices are shown as booked/offered.",
};

static double booked_share(const Triga__NodeList__Node *node, size_t device)
{
    return device < node->n_booked_device_milli ? node->booked_device_milli[device] / milli : 0;
}

static json_t *device_json(const Triga__Device *device, double booked)
{
    json_t *memory =
        device->memory_bytes ? json_integer((json_int_t)device->memory_bytes) : json_null();
    return json_pack("{s:o, s:o, s:o, s:o, s:f, s:b, s:b, s:o}", "name", tg_json_text(device->name),
                     "type", tg_json_text(device->type), "model", tg_json_text(device->model),
                     "memory_bytes", memory, "booked", booked, "simulated", device->simulated,
                     "healthy", !*device->fault, "fault", tg_json_text(device->fault));
}

static json_t *node_json(const struct cli *cli, const Triga__NodeList__Node *node)
{
    const Triga__NodeInfo *info = node->info;
    json_t *labels = json_array();
    for (size_t i = 0; i < info->n_labels; i++)
        json_array_append_new(labels, tg_json_text(info->labels[i]));
    json_t *devices = json_array();
    for (size_t i = 0; i < info->n_devices; i++)
        json_array_append_new(devices, device_json(info->devices[i], booked_share(node, i)));

    json_t *json = json_object();
    json_object_set_new(json, "name", tg_json_text(info->name));
    json_object_set_new(json, "state", tg_json_text(node->state));
    json_object_set_new(json, "user", tg_json_text(node->user));
    json_object_set_new(json, "cpu_model", tg_json_text(info->cpu_model));
    json_object_set_new(json, "cpus", json_integer(info->cpus));
    json_object_set_new(json, "booked_cpus", json_real(node->booked_cpu_milli / milli));
    json_object_set_new(json, "memory_bytes", json_integer((json_int_t)info->memory_bytes));
    json_object_set_new(json, "booked_memory_bytes",
                        json_integer((json_int_t)node->booked_memory_bytes));
    json_object_set_new(json, "attempts", json_integer(node->attempts));
    json_object_set_new(json, "labels", labels);
    json_object_set_new(json, "devices", devices);
    json_object_set_new(json, "version", tg_json_text(info->version));
    json_object_set_new(json, "server", tg_json_text(cli->address));
    return json;
}

static void add_node(struct table *table, const Triga__NodeList__Node *node)
{
    const Triga__NodeInfo *info = node->info;
    struct tg_buffer labels = {0};
    for (size_t i = 0; i < info->n_labels; i++)
        tg_buffer_printf(&labels, "%s%s", i ? "," : "", info->labels[i]);
    table_add(table, "%s", info->name);
    table_add(table, "%s", node->state);
    table_add(table, "%g/%u", node->booked_cpu_milli / milli, info->cpus);
    table_add(table, "%s/%s", tg_size_text(node->booked_memory_bytes).text,
              tg_size_text(info->memory_bytes).text);
    table_add(table, "%s", tg_buffer_text(&labels));
    table_add(table, "%s", info->cpu_model);
    tg_buffer_fini(&labels);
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
    table_add(table, "%s", *device->fault ? device->fault : "healthy");
}

static void print_nodes(const struct cli *cli, const Triga__NodeList *list)
{
    struct table nodes = table_with_headings(
        (const char *[]){"NODE", "STATE", "CPUS", "MEMORY", "LABELS", "PROCESSOR", NULL});
    struct table devices = table_with_headings(
        (const char *[]){"NODE", "DEVICE", "TYPE", "MODEL", "BOOKED", "MEMORY", "HEALTH", NULL});
    for (size_t i = 0; i < list->n_nodes; i++) {
        add_node(&nodes, list->nodes[i]);
        for (size_t device = 0; device < list->nodes[i]->info->n_devices; device++)
            add_device(&devices, list->nodes[i], device);
    }

    terminal_say("Cluster: %s (%s)", cli->address, cli->found_by);
    putchar('\n');
    table_print(&nodes, terminal_columns(STDOUT_FILENO), stdout);
    if (devices.cells.count > devices.columns) {
        putchar('\n');
        table_print(&devices, terminal_columns(STDOUT_FILENO), stdout);
    }
    table_fini(&devices);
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
