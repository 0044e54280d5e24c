#include "daemon/server/learning/refit.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/log.h"
#include "daemon/server/child.h"
#include "policies/cost/boosted.h"

/* A refit waits for a pause in the results, so that it does not slow a burst of short jobs. */
enum {
    PAUSE_MS = 2000,
    LONGEST_DELAY_MS = 10 * 60 * 1000,
    TIMEOUT_S = 30 * 60,
};

static const char fresh_path[] = TREES_FILE_NAME ".new";

struct refit {
    uv_timer_t timer;
    struct scheduler *scheduler;
    struct child *child;
    uint64_t records_at_last;
    uint64_t due_since_ms;
    char *outcome;
};

struct cost_model *refit_load_model(void)
{
    struct tg_error err;
    struct cost_model *model = boosted_create();
    struct trees *trees = trees_read(TREES_FILE_NAME, &err);
    if (!trees && err.code != ENOENT)
        tg_log_warning("%s; estimates come from history alone until the next refit", err.message);
    boosted_serve(model, trees);
    return model;
}

static int adopt_fresh(struct cost_model *model, struct tg_error *err)
{
    struct trees *trees = trees_read(fresh_path, err);
    if (!trees)
        return -1;
    int status = tg_sync_path(fresh_path, err);
    if (status == 0 && rename(fresh_path, TREES_FILE_NAME) < 0)
        status = tg_fail_errno(err, "cannot replace " TREES_FILE_NAME);
    if (status == 0)
        boosted_serve(model, trees);
    else
        free(trees);
    return status;
}

/* Returns the child's own account, for the caller to free. */
static char *take_verdict(struct cost_model *model, const char *output, struct tg_error *err)
{
    json_t *verdict = json_loads(output, 0, NULL);
    const char *winner = "";
    const char *text = "";
    int status = 0;
    if (json_unpack(verdict, "{s:s, s:s}", "winner", &winner, "text", &text) < 0) {
        status = tg_fail(err, EPROTO, "triga-sim gave no verdict");
    } else if (strcmp(winner, "new") == 0) {
        status = adopt_fresh(model, err);
    } else if (strcmp(winner, "history") == 0) {
        unlink(TREES_FILE_NAME);
        boosted_serve(model, NULL);
    }
    char *account = status == 0 ? tg_strdup(text) : NULL;
    json_decref(verdict);
    return account;
}

/* Takes over `account`, which is NULL if there was trouble. */
static void conclude(struct refit *refit, char *account, const char *trouble)
{
    free(refit->outcome);
    refit->outcome = account ? account : tg_format("It failed: %s.", trouble);
    if (account)
        tg_log_info("the cost model was refitted. %s", account);
    else
        tg_log_warning("the cost model was not refitted: %s", trouble);
    unlink(fresh_path);
}

static void finished(void *context, const struct child_outcome *outcome)
{
    struct refit *refit = context;
    struct tg_error err;
    refit->child = NULL;
    if (outcome->trouble)
        conclude(refit, NULL, outcome->trouble);
    else
        conclude(refit, take_verdict(refit->scheduler->cost, outcome->output, &err), err.message);
    refit_note_record(refit);
}

static void start_child(uv_timer_t *timer)
{
    struct refit *refit = timer->data;
    const struct cost_model *model = refit->scheduler->cost;
    char *program = tg_sibling_program("triga-sim");
    const char *argv[] = {program,
                          "refit",
                          STORE_FILE_NAME,
                          "--json",
                          "--out",
                          fresh_path,
                          boosted_trees(model) ? "--serving" : NULL,
                          TREES_FILE_NAME,
                          NULL};
    struct child_plan plan = {
        .argv = argv,
        .timeout_s = TIMEOUT_S,
        .is_background = true,
        .finished = finished,
        .context = refit,
    };
    struct tg_error err;
    refit->records_at_last = boosted_records(model);
    refit->child = child_start(timer->loop, &plan, &err);
    if (!refit->child)
        conclude(refit, NULL, err.message);
    free(program);
}

void refit_note_record(struct refit *refit)
{
    if (!refit || refit->child)
        return;
    uint64_t records = boosted_records(refit->scheduler->cost);
    if (records < refit->records_at_last)
        refit->records_at_last = records; /* the model was rebuilt from a bounded history */
    if (!boosted_refit_is_due(refit->records_at_last, records))
        return;

    uint64_t now_ms = uv_now(refit->timer.loop);
    if (!uv_is_active((uv_handle_t *)&refit->timer))
        refit->due_since_ms = now_ms;
    if (now_ms - refit->due_since_ms < LONGEST_DELAY_MS)
        uv_timer_start(&refit->timer, start_child, PAUSE_MS, 0);
}

const char *refit_last_outcome(const struct refit *refit)
{
    return refit && refit->outcome ? refit->outcome : "";
}

struct refit *refit_create(uv_loop_t *loop, struct scheduler *scheduler)
{
    struct refit *refit = TG_NEW(struct refit);
    refit->scheduler = scheduler;
    uv_timer_init(loop, &refit->timer);
    refit->timer.data = refit;
    return refit;
}

static void release(uv_handle_t *timer)
{
    struct refit *refit = timer->data;
    free(refit->outcome);
    free(refit);
}

void refit_destroy(struct refit *refit)
{
    if (!refit)
        return;
    child_abort(refit->child);
    uv_close((uv_handle_t *)&refit->timer, release);
}
