/* triga sim refit, which the daemon runs by itself. */
#include <errno.h>
#include <math.h>

#include "common/fs.h"
#include "common/json.h"
#include "common/log.h"
#include "common/options.h"
#include "db/attempts.h"
#include "db/store.h"
#include "policies/cost/learner.h"
#include "sim/commands.h"
#include "sim/predict.h"

enum {
    SERVING = 1,
    OUT,
    JSON,
};

/* More than are fitted on, so that the first of those have a history too. */
enum {
    LATEST_RECORDS = 40000
};

static const struct tg_option options[] = {
    {SERVING, "serving", "FILE", "the trees to beat, besides history alone", 0},
    {OUT, "out", "FILE", "where the new trees go, if they win", 0},
    {JSON, "json", NULL, "print the verdict as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim refit DATABASE [OPTIONS]",
    .summary = "Fits the cost model's trees on a triga.db, and judges them on its latest runs.",
    .details = "The daemon does this by itself whenever enough is new.",
    .groups = {options},
};

struct request {
    const char *serving;
    const char *out;
    bool json;
};

struct records {
    struct cost_record *items;
    size_t count;
    size_t capacity;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    if (id == OUT)
        return command_take_output(value, &request->out, err);
    if (id == SERVING)
        request->serving = value;
    else
        request->json = true;
    return 0;
}

/* Only what the trees learn from; the daemon's rows_to_record() is the whole. */
static int add_record(struct records *records, const struct store_attempt *row,
                      struct tg_error *err)
{
    struct cost_record record = {
        .job = row->job,
        .user = row->uid,
        .end = cost_end_named(row->ending),
        .tasks = row->ended_tasks,
        .run_s = row->run_s,
        .submitted_at = row->submitted_at,
        .started_at = row->started_at,
        .ended_at = row->ended_at,
        .size = row->size,
        .task_count = row->job_task_count,
        .time_limit_s = row->time_limit_s > 0 ? row->time_limit_s : INFINITY,
        .speed = row->speed,
        .simulated = row->simulated,
        .cpu_milli = row->cpu_milli,
    };
    for (const char *byte = row->devices; *byte; byte++)
        record.device_milli += *byte == '\n' ? row->device_milli : 0;
    snprintf(record.type, sizeof record.type, "%s", row->device);
    snprintf(record.model, sizeof record.model, "%s", row->model);
    if (signature_parse(row->signature, &record.signature, err) < 0)
        return -1;
    TG_PUSH(records, record);
    return 0;
}

static int show_history(struct cost_model *model, const char *path, struct tg_error *err)
{
    struct sql *db = store_open_to_read(path, err);
    if (!db)
        return -1;
    struct records records = {0};
    struct store_attempt row;
    int status = 0;
    struct sql_rows *rows = store_history(db, LATEST_RECORDS);
    while (status == 0 && SQL_NEXT(rows, &row))
        status = add_record(&records, &row, err);
    if (status == 0)
        status = sql_commit(db, err); /* reports a failed read */
    sql_close(db);
    if (status == 0 && records.count > 0)
        predict_records(records.items, records.count, model, NULL);
    TG_ARRAY_FREE(&records);
    return status;
}

static int write_trees(const struct trees *trees, const char *path, struct tg_error *err)
{
    struct tg_buffer file = {0};
    trees_encode(trees, &file);
    int status = tg_replace_file(path, file.data, file.size, 0600, err);
    tg_buffer_fini(&file);
    return status;
}

static void print_verdict(const struct learner_verdict *verdict, bool as_json)
{
    static const char *const words[] = {"nobody", "history", "old", "new"};
    static const char *const sentences[] = {"Too few runs are new to judge on, so nothing changes.",
                                            "History alone serves.", "The old trees go on serving.",
                                            "The new trees serve."};
    const double *losses = verdict->losses;
    struct tg_buffer text = {0};
    tg_buffer_printf(&text, "%s", sentences[verdict->winner]);
    if (verdict->winner != LEARNER_NOBODY) {
        tg_buffer_printf(&text, " On the last %zu runs, the error was %.3f with new trees,",
                         verdict->judged, losses[LEARNER_NEW_TREES]);
        if (!isnan(losses[LEARNER_OLD_TREES]))
            tg_buffer_printf(&text, " %.3f with the old,", losses[LEARNER_OLD_TREES]);
        tg_buffer_printf(&text, " and %.3f with history alone.", losses[LEARNER_HISTORY]);
    }
    if (as_json)
        tg_json_print(json_pack("{s:s, s:s}", "winner", words[verdict->winner], "text", text.data));
    else
        puts(text.data);
    tg_buffer_fini(&text);
}

int command_refit(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (first + 1 != argc)
        return tg_fail(err, EINVAL, "name one database, such as a cluster's " STORE_FILE_NAME);

    /* The daemon goes on if its file is damaged under it, and new trees are the cure. */
    struct trees *serving = request.serving ? trees_read(request.serving, err) : NULL;
    if (request.serving && !serving)
        tg_complain("%s; it is left out", err->message);

    struct cost_model *model = learner_create_idle(serving);
    struct learner_verdict verdict;
    int status = show_history(model, argv[first], err);
    if (status == 0)
        status = learner_refit(model, &verdict, err);
    if (status == 0 && request.out && verdict.winner == LEARNER_NEW_TREES)
        status = write_trees(learner_trees(model), request.out, err);
    if (status == 0)
        print_verdict(&verdict, request.json);
    cost_model_destroy(model);
    return status;
}
