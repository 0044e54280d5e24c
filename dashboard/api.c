#include "dashboard/api.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/embed.h"
#include "common/macros.h"
#include "common/units.h"
#include "dashboard/reader.h"

TG_EMBED_TEXT(cluster_sql, "dashboard/queries/cluster.sql");
TG_EMBED_TEXT(window_sql, "dashboard/queries/window.sql");
TG_EMBED_TEXT(overview_sql, "dashboard/queries/overview.sql");
TG_EMBED_TEXT(timeline_sql, "dashboard/queries/timeline.sql");
TG_EMBED_TEXT(occupancy_sql, "dashboard/queries/occupancy.sql");
TG_EMBED_TEXT(nodes_sql, "dashboard/queries/nodes.sql");
TG_EMBED_TEXT(node_sql, "dashboard/queries/node.sql");
TG_EMBED_TEXT(jobs_sql, "dashboard/queries/jobs.sql");
TG_EMBED_TEXT(job_sql, "dashboard/queries/job.sql");
TG_EMBED_TEXT(predictions_sql, "dashboard/queries/predictions.sql");
TG_EMBED_TEXT(usage_sql, "dashboard/queries/usage.sql");

static const struct {
    const char *name;
    const char *script;
} pages[] = {
    {"overview", overview_sql},
    {"timeline", timeline_sql},
    {"occupancy", occupancy_sql},
    {"nodes", nodes_sql},
    {"node", node_sql},
    {"jobs", jobs_sql},
    {"job", job_sql},
    {"predictions", predictions_sql},
    {"usage", usage_sql},
};

enum {
    LONGEST_DAYS = 800,
    LONGEST_TEXT = 1024,
};

static const struct number {
    const char *name;
    int64_t low;
    int64_t high;
    const char *fallback;
} numbers[] = {
    {"range", 1, LONGEST_DAYS *INT64_C(86400), "3600"},
    {"to", 0, INT64_C(1) << 40, NULL},
    {"points", 1, 750, "750"},
    {"days", 1, LONGEST_DAYS, "30"},
    {"id", 0, INT64_MAX, NULL},
    {"before", 0, INT64_MAX, NULL},
    {"task", 0, UINT32_MAX, "0"},
    {"skip", 0, UINT32_MAX, "0"},
};

static const char *const texts[] = {"q", "state", "user", "node"};

static int read_arguments(json_t *parameters, api_argument *argument, void *request,
                          struct tg_error *err)
{
    for (const struct number *number = numbers; number < numbers + TG_COUNT(numbers); number++) {
        const char *text = argument(request, number->name);
        if (!text || !*text)
            text = number->fallback;
        if (!text)
            continue;
        int64_t value;
        if (tg_parse_integer(text, number->low, number->high, &value, err) < 0)
            return tg_fail_within(err, "%s", number->name);
        json_object_set_new(parameters, number->name, json_integer(value));
    }
    for (size_t i = 0; i < TG_COUNT(texts); i++) {
        const char *text = argument(request, texts[i]);
        if (text && strlen(text) > LONGEST_TEXT)
            return tg_fail(err, EINVAL, "%s: it may have %d bytes at most", texts[i], LONGEST_TEXT);
        if (text && *text)
            json_object_set_new(parameters, texts[i], tg_json_text(text));
    }
    return 0;
}

static json_t *first_row(const json_t *results, const char *heading)
{
    return json_array_get(json_object_get(results, heading), 0);
}

static int run_scripts(struct reader *reader, const char *script, json_t *parameters,
                       json_t *results, struct tg_error *err)
{
    if (reader_run(reader, cluster_sql, parameters, results, err) < 0)
        return -1;
    json_object_set(parameters, "now", json_object_get(first_row(results, "cluster"), "now"));
    if (reader_run(reader, window_sql, parameters, results, err) < 0)
        return -1;
    json_object_update(parameters, first_row(results, "window"));
    return reader_run(reader, script, parameters, results, err);
}

static int query(const char *database, const char *script, json_t *parameters, json_t *results,
                 struct tg_error *err)
{
    struct reader *reader = reader_open(database, err);
    int status = reader ? run_scripts(reader, script, parameters, results, err) : -1;
    reader_close(reader);
    if (status < 0)
        err->code = EIO;
    return status;
}

static const char *find_script(const char *page, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(pages); i++)
        if (strcmp(pages[i].name, page) == 0)
            return pages[i].script;
    tg_error_set(err, ENOENT, "there is no such page");
    return NULL;
}

char *api_answer(const char *database, const char *page, api_argument *argument, void *request,
                 struct tg_error *err)
{
    const char *script = find_script(page, err);
    if (!script)
        return NULL;
    json_t *parameters = json_pack("{s:f}", "clock", tg_wall_s());
    json_t *results = json_object();
    char *answer = NULL;
    if (read_arguments(parameters, argument, request, err) == 0 &&
        query(database, script, parameters, results, err) == 0)
        answer = json_dumps(results, TG_JSON_FORMAT | JSON_COMPACT);
    json_decref(results);
    json_decref(parameters);
    return answer;
}
