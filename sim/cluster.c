#include "sim/cluster.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#include "common/buffer.h"
#include "common/units.h"
#include "sim/hardware.h"

/* More than jobs ask of a node, yet small enough to be summed over any job's nodes. */
static const uint32_t plentiful_cpu_milli = 1024 * SHAPE_WHOLE;
static const uint64_t plentiful_memory_bytes = 65536 * TG_GIB;

/* The model of such CPUs. */
static const char unstated[] = "unstated";

void sim_cluster_fini(struct sim_cluster *cluster)
{
    TG_ARRAY_FREE(&cluster->nodes);
    TG_ARRAY_FREE(&cluster->classes);
    tg_arena_fini(&cluster->arena);
}

const struct sim_class *sim_cluster_class(const struct sim_cluster *cluster, const char *type,
                                          const char *model)
{
    TG_FOREACH (class, &cluster->classes)
        if (strcmp(class->model, model) == 0 && strcmp(class->type, type) == 0)
            return class;
    return NULL;
}

bool sim_class_suits(const struct sim_class *class, const struct shape *option)
{
    return strcmp(class->type, *option->device_type ? option->device_type : "cpu") == 0 &&
           shape_model_matches(option->model, class->model);
}

uint64_t sim_node_milli(const struct core_node *node, bool of_devices)
{
    return of_devices ? node->device_count * SHAPE_WHOLE : node->cpu_milli;
}

uint64_t sim_cluster_milli(const struct sim_cluster *cluster, bool of_devices)
{
    uint64_t milli = 0;
    TG_FOREACH (node, &cluster->nodes)
        milli += sim_node_milli(node, of_devices);
    return milli;
}

static int add_class(struct sim_cluster *cluster, const struct sim_class *class,
                     struct tg_error *err)
{
    const struct sim_class *known = sim_cluster_class(cluster, class->type, class->model);
    if (!known)
        TG_PUSH(&cluster->classes, *class);
    else if (known->speed != class->speed || known->watts != class->watts)
        return tg_fail(err, EINVAL,
                       "other nodes have the same model of %s with another speed or power; "
                       "tell them apart with model=NAME",
                       class->type);
    return 0;
}

static struct sim_class main_class(struct tg_arena *arena, const struct sim_nodes *nodes)
{
    const struct shape *shape = &nodes->shape;
    struct hardware nominal = hardware_nominal(shape->model);
    return (struct sim_class){
        .type = *shape->device_type ? tg_arena_strdup(arena, shape->device_type) : "cpu",
        .model = tg_arena_strdup(arena, shape->model),
        .speed = nodes->speed > 0 ? nodes->speed : nominal.speed,
        .watts = nodes->watts > 0 ? nodes->watts : nominal.watts,
    };
}

static void give_devices(struct tg_arena *arena, struct core_node *node, const struct shape *shape,
                         const struct sim_class *class)
{
    size_t count = shape->device_milli / SHAPE_WHOLE;
    struct core_device *devices = tg_arena_calloc(arena, count, sizeof *devices);
    for (size_t i = 0; i < count; i++)
        devices[i] = (struct core_device){
            .name = tg_arena_format(arena, "%s%zu", class->type, i),
            .type = class->type,
            .model = class->model,
            .memory_bytes =
                shape->device_memory_bytes ? shape->device_memory_bytes : plentiful_memory_bytes,
            .speed = class->speed,
            .watts = class->watts,
        };
    node->devices = devices;
    node->device_count = count;
}

static void give_labels(struct tg_arena *arena, struct core_node *node, const struct shape *shape)
{
    const char **labels = tg_arena_calloc(arena, strlen(shape->labels) / 2 + 1, sizeof *labels);
    for (const char *label = shape->labels; strchr(label, ','); label = strchr(label, ',') + 1)
        labels[node->label_count++] = tg_arena_memdup(arena, label, strcspn(label, ","));
    node->labels = labels;
}

static int check_nodes(const struct sim_cluster *cluster, const struct sim_nodes *nodes,
                       struct tg_error *err)
{
    const struct shape *shape = &nodes->shape;
    uint32_t devices = shape->device_milli / SHAPE_WHOLE;
    if (cluster->nodes.count + nodes->count > SIM_MAX_NODES)
        return tg_fail(err, EINVAL, "a cluster has at most %d nodes", SIM_MAX_NODES);
    if (*shape->device_type && (devices < 1 || devices > CORE_MAX_DEVICES))
        return tg_fail(err, EINVAL, "a node has from 1 to %d whole devices, as in %s=4",
                       CORE_MAX_DEVICES, shape->device_type);
    if (!*shape->device_type && !shape->cpu_milli)
        return tg_fail(err, EINVAL, "say what the nodes have, as in cpu=32 or gpu=8");
    if (*shape->node && nodes->count > 1)
        return tg_fail(err, EINVAL, "node=%s can name only one node", shape->node);
    return 0;
}

int sim_cluster_add(struct sim_cluster *cluster, const struct sim_nodes *nodes,
                    struct tg_error *err)
{
    struct tg_arena *arena = &cluster->arena;
    const struct shape *shape = &nodes->shape;
    struct sim_class class = main_class(arena, nodes);
    struct sim_class hosts = {"cpu", shape->cpu_milli ? "" : unstated, 1, 0};
    struct sim_class cpus = *shape->device_type ? hosts : class;
    if (check_nodes(cluster, nodes, err) < 0 || add_class(cluster, &class, err) < 0 ||
        add_class(cluster, &cpus, err) < 0)
        return -1;

    cluster->has_stated_cpus |= shape->cpu_milli > 0;
    cluster->has_unstated_cpus |= shape->cpu_milli == 0;

    struct core_node node = {
        .cpu_model = cpus.model,
        .cpu_speed = cpus.speed,
        .cpu_watts = cpus.watts,
        .cpu_milli = shape->cpu_milli ? shape->cpu_milli : plentiful_cpu_milli,
        .memory_bytes = shape->memory_bytes ? shape->memory_bytes : plentiful_memory_bytes,
    };
    if (*shape->device_type)
        give_devices(arena, &node, shape, &class);
    give_labels(arena, &node, shape);
    for (uint32_t i = 0; i < nodes->count; i++) {
        node.id = (uint32_t)cluster->nodes.count;
        node.name = *shape->node ? tg_arena_strdup(arena, shape->node)
                                 : tg_arena_format(arena, "node%u", node.id + 1);
        TG_PUSH(&cluster->nodes, node);
    }
    return 0;
}

/* Takes speed= and watts=, and leaves the other fields to the shape. */
static int read_field(const char *field, struct sim_nodes *nodes, struct tg_buffer *shape,
                      struct tg_error *err)
{
    field += strspn(field, " ");
    if (strncasecmp(field, "speed=", strlen("speed=")) == 0)
        return tg_parse_real(field + strlen("speed="), 1e-6, 1e6, &nodes->speed, err);
    if (strncasecmp(field, "watts=", strlen("watts=")) == 0)
        return tg_parse_real(field + strlen("watts="), 1e-3, 1e6, &nodes->watts, err);
    tg_buffer_printf(shape, "%s,", field);
    return 0;
}

static int read_nodes(char *text, struct sim_nodes *nodes, struct tg_error *err)
{
    int64_t count;
    const char *count_text = strsep(&text, ":");
    if (!text)
        return tg_fail(err, EINVAL, "write COUNT:SHAPE, as in 3:gpu=4,model=v100");
    if (tg_parse_integer(count_text, 1, SIM_MAX_NODES, &count, err) < 0)
        return tg_fail_within(err, "the count");
    nodes->count = (uint32_t)count;

    struct tg_buffer shape = {0};
    int status = 0;
    while (text && status == 0)
        status = read_field(strsep(&text, ","), nodes, &shape, err);
    if (status == 0)
        status = shape_parse(tg_buffer_text(&shape), &nodes->shape, err);
    tg_buffer_fini(&shape);
    return status;
}

int sim_cluster_add_text(struct sim_cluster *cluster, const char *text, struct tg_error *err)
{
    struct sim_nodes nodes = {0};
    char *copy = tg_strdup(text);
    int status = read_nodes(copy, &nodes, err);
    free(copy);
    if (status < 0 || sim_cluster_add(cluster, &nodes, err) < 0)
        return tg_fail_within(err, "%s", text);
    return 0;
}

static struct shape one_unit_of(const struct core_node *node)
{
    struct shape shape = {0};
    if (node->device_count)
        snprintf(shape.device_type, sizeof shape.device_type, "%s", node->devices[0].type);
    else
        snprintf(shape.model, sizeof shape.model, "%s", node->cpu_model);
    return shape;
}

void sim_cluster_open_to(const struct sim_cluster *cluster, struct trace *trace)
{
    struct shape *options = tg_arena_calloc(&trace->arena, CORE_MAX_OPTIONS, sizeof *options);
    size_t count = 0;
    TG_FOREACH (node, &cluster->nodes) {
        struct shape shape = one_unit_of(node);
        size_t same = 0;
        while (same < count && (strcmp(options[same].device_type, shape.device_type) != 0 ||
                                strcmp(options[same].model, shape.model) != 0))
            same++;
        if (same == count && count < CORE_MAX_OPTIONS)
            options[count++] = shape;
    }
    TG_FOREACH (job, &trace->jobs) {
        job->options = options;
        job->option_count = count;
    }
}

static bool same_model(const char *a, const char *b)
{
    return strcmp(a, b) == 0 ||
           (*a && *b && (shape_model_matches(a, b) || shape_model_matches(b, a)));
}

/* The run that says most about the class: its own, else one of its type, else any. */
static const struct trace_run *closest_run(const struct trace_truth *truth,
                                           const struct sim_class *class)
{
    const struct trace_run *closest = NULL;
    bool has_type = false;
    for (size_t i = 0; i < truth->run_count; i++) {
        const struct trace_run *run = &truth->runs[i];
        bool same_type = strcmp(run->type, class->type) == 0;
        if (same_type && same_model(run->model, class->model))
            return run;
        if (isfinite(run->run_s) && (!closest || (same_type && !has_type))) {
            closest = run;
            has_type = same_type;
        }
    }
    return closest;
}

static double first_model_speed(const struct sim_cluster *cluster, const char *type)
{
    const struct sim_class *first = cluster->classes.items;
    while (strcmp(first->type, type) != 0)
        first++;
    return hardware_nominal(first->model).speed;
}

bool sim_cluster_may_rule_out(const struct sim_cluster *cluster, const struct trace_job *job)
{
    for (size_t i = 0; i < job->truth.run_count; i++)
        if (isinf(job->truth.runs[i].run_s))
            return true;
    for (size_t i = 0; i < job->option_count; i++)
        if (!*job->options[i].device_type)
            return cluster->has_stated_cpus && cluster->has_unstated_cpus;
    return false;
}

struct trace_run sim_cluster_run(const struct sim_cluster *cluster, const struct sim_class *class,
                                 const struct trace_truth *truth)
{
    const struct trace_run *closest = closest_run(truth, class);
    struct trace_run run = {class->type, class->model, class->speed, truth->run_s, 0};
    if (class->model == unstated && cluster->has_stated_cpus) {
        run.run_s = INFINITY;
    } else if (closest) {
        double measured_speed = *class->model || !*closest->model ? closest->speed : 1;
        run.run_s = closest->run_s * (measured_speed / class->speed);
        run.setup_s = closest->setup_s;
    } else if (!truth->ignores_speed) {
        run.run_s *= first_model_speed(cluster, class->type) / class->speed;
    }
    return run;
}
