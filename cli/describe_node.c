#include "cli/describe_node.h"

#include <math.h>

#include "cli/describe.h"

static const double milli = 1000;

double describe_booked_cpus(const Triga__NodeList__Node *node)
{
    return node->booked_cpu_milli / milli;
}

double describe_booked_share(const Triga__NodeList__Node *node, size_t device)
{
    return device < node->n_booked_device_milli ? node->booked_device_milli[device] / milli : 0;
}

double describe_quarantine_s(const Triga__NodeList__Node *node, size_t device)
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

struct tg_short_text describe_used_memory(const Triga__Reading *seen)
{
    bool is_known = seen && is_byte_count(seen->used_memory_bytes);
    return is_known ? tg_size_text((uint64_t)seen->used_memory_bytes) : (struct tg_short_text){""};
}

struct tg_short_text describe_measure(double value, const char *unit)
{
    struct tg_short_text measure = {""};
    if (isfinite(value))
        snprintf(measure.text, sizeof measure.text, "%.0f%s", value, unit);
    return measure;
}

static void add_reading(json_t *json, const Triga__Reading *seen)
{
    json_object_set_new(json, "utilisation", tg_json_real(seen ? seen->utilisation : NAN));
    json_object_set_new(json, "used_memory_bytes",
                        seen && is_byte_count(seen->used_memory_bytes)
                            ? json_integer((json_int_t)seen->used_memory_bytes)
                            : json_null());
    json_object_set_new(json, "power_w", tg_json_real(seen ? seen->power_w : NAN));
    json_object_set_new(json, "temperature_c", tg_json_real(seen ? seen->temperature_c : NAN));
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
    json_object_set_new(json, "booked", json_real(describe_booked_share(node, index)));
    json_object_set_new(json, "foreign_memory_bytes",
                        json_integer((json_int_t)device->foreign_memory_bytes));
    json_object_set_new(json, "simulated", json_boolean(device->simulated));
    json_object_set_new(json, "healthy", json_boolean(!*device->fault));
    json_object_set_new(json, "quarantine_s", time_json(describe_quarantine_s(node, index)));
    json_object_set_new(json, "fault", tg_json_text(device->fault));

    add_reading(json, reading_find(node->readings, node->n_readings, device->name));
    return json;
}

json_t *describe_node_json(const Triga__NodeList__Node *node, const char *server)
{
    const Triga__NodeInfo *info = node->info;
    json_t *withheld = json_array();
    for (size_t i = 0; i < info->n_withheld; i++)
        json_array_append_new(withheld, json_pack("{s:o, s:o}", "label",
                                                  tg_json_text(info->withheld[i]->label), "reason",
                                                  tg_json_text(info->withheld[i]->reason)));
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
    json_object_set_new(json, "booked_cpus", json_real(describe_booked_cpus(node)));
    json_object_set_new(json, "memory_bytes", json_integer((json_int_t)info->memory_bytes));
    json_object_set_new(json, "booked_memory_bytes",
                        json_integer((json_int_t)node->booked_memory_bytes));
    add_reading(json, reading_find(node->readings, node->n_readings, READING_HOST));
    json_object_set_new(json, "attempts", json_integer(node->attempts));
    json_object_set_new(json, "labels", describe_words_json(info->labels, info->n_labels));
    json_object_set_new(json, "withheld_labels", withheld);
    json_object_set_new(json, "enforced", describe_words_json(info->enforced, info->n_enforced));
    json_object_set_new(json, "devices", devices);
    json_object_set_new(json, "version", tg_json_text(info->version));
    json_object_set_new(json, "server", tg_json_text(server));
    return json;
}
