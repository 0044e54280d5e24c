#include "sim/readers/speeds.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/text.h"
#include "sim/hardware.h"
#include "sim/readers/source.h"

struct model {
    const char *name;
    double speed;
    const json_t *jobs;
};

struct speed_table {
    json_t *root;
    TG_ARRAY(struct model) models; /* fastest first */
};

static char *find_beside(const char *trace_path)
{
    static const char *const names[] = {
        "simulation_throughputs.json",
        "simulation_throughputs.json.gz",
        "../simulation_throughputs.json",
        "../simulation_throughputs.json.gz",
    };
    const char *slash = strrchr(trace_path, '/');
    int folder_length = slash ? (int)(slash + 1 - trace_path) : 0;
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        char *path = tg_format("%.*s%s", folder_length, trace_path, names[i]);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static json_t *load(const char *path, struct tg_error *err)
{
    struct tg_buffer text = {0};
    json_t *root = NULL;
    if (source_read(path, &text, err) == 0) {
        json_error_t problem;
        root = json_loads(source_text(&text), 0, &problem);
        if (!root)
            tg_error_set(err, EINVAL, "%s is not JSON in UTF-8: line %d: %s", path, problem.line,
                         problem.text);
    }
    tg_buffer_fini(&text);
    return root;
}

static void list_models(struct speed_table *table)
{
    const char *name;
    json_t *jobs;
    json_object_foreach (table->root, name, jobs) {
        if (!json_is_object(jobs) || tg_text_ends_with(name, "_unconsolidated"))
            continue;
        struct model model = {name, hardware_nominal(name).speed, jobs};
        size_t index = 0;
        while (index < table->models.count && table->models.items[index].speed >= model.speed)
            index++;
        TG_INSERT(&table->models, index, model);
    }
}

static struct speed_table *read_table(const char *path, struct tg_error *err)
{
    json_t *root = load(path, err);
    if (!root)
        return NULL;
    struct speed_table *table = TG_NEW(struct speed_table);
    table->root = root;
    list_models(table);
    if (table->models.count)
        return table;
    tg_error_set(err, EINVAL, "%s is not a table of speeds by model and job", path);
    speed_table_destroy(table);
    return NULL;
}

struct speed_table *speed_table_read(const char *path, const char *trace_path, struct tg_error *err)
{
    if (path)
        return read_table(path, err);
    char *found = find_beside(trace_path);
    if (!found) {
        tg_error_set(err, EINVAL,
                     "simulation_throughputs.json is not beside it; name it with --speeds");
        return NULL;
    }
    struct speed_table *table = read_table(found, err);
    free(found);
    return table;
}

void speed_table_destroy(struct speed_table *table)
{
    if (!table)
        return;
    json_decref(table->root);
    TG_ARRAY_FREE(&table->models);
    free(table);
}

bool speed_table_time(const struct speed_table *table, const char *job_type, uint32_t gpus,
                      double steps, struct tg_arena *arena, struct trace_truth *truth)
{
    char *key = tg_format("('%s', %u)", job_type, gpus);
    struct trace_run *runs = tg_arena_calloc(arena, table->models.count, sizeof *runs);
    truth->runs = runs;
    truth->run_s = INFINITY;
    TG_FOREACH (model, &table->models) {
        double per_s =
            json_number_value(json_object_get(json_object_get(model->jobs, key), "null"));
        double run_s = per_s > 0 ? steps / per_s : INFINITY;
        runs[truth->run_count++] =
            (struct trace_run){"gpu", tg_arena_strdup(arena, model->name), model->speed, run_s, 0};
        if (isinf(truth->run_s))
            truth->run_s = run_s;
    }
    free(key);
    return isfinite(truth->run_s);
}
