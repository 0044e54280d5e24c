/* `policy`: show, use, tune and rollback. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    SHOWN_INPUTS = 5
};

static const struct tg_syntax syntax = {
    .usage = "triga policy show | use NAME | use FILE | tune | rollback",
    .summary = "Shows or changes the policy that decides what starts next, and where.",
    .details =
        "  show       the policy and the cost model: how accurate, and what matters to them\n"
        "  use        switch at once to rl, advantage, eft, saf, spf, easy or fifo, or to a\n"
        "             file from 'triga sim train'\n"
        "  tune       train on this cluster's history, and switch only if the result does\n"
        "             better on later jobs than the serving policy. Ctrl-C leaves it running\n"
        "  rollback   undo the last switch\n\n"
        "Only admins may change it. A switch outlasts restarts.",
};

static Triga__PolicyStatus *ask(struct cli *cli, bool await_tuning, struct tg_error *err)
{
    Triga__ShowPolicy show = TRIGA__SHOW_POLICY__INIT;
    show.await_tuning = await_tuning;
    Triga__Reply *reply = remote_call(cli, REMOTE_REQUEST(SHOW_POLICY, .show_policy = &show), err);
    return reply ? reply->policy : NULL;
}

static Triga__PolicyStatus *change(struct cli *cli, Triga__ChangePolicy__Action action,
                                   Triga__ChangePolicy *request, struct tg_error *err)
{
    request->action = action;
    Triga__Reply *reply =
        remote_call(cli, REMOTE_REQUEST(CHANGE_POLICY, .change_policy = request), err);
    return reply ? reply->changed_policy : NULL;
}

static Triga__PolicyStatus *use_file(struct cli *cli, const char *path, struct tg_error *err)
{
    Triga__ChangePolicy request = TRIGA__CHANGE_POLICY__INIT;
    struct tg_buffer file = {0};
    Triga__PolicyStatus *status = NULL;
    if (tg_read_file(path, TG_MIB, &file, err) == 0) {
        request.name = bytes_of(basename(path));
        request.source_case = TRIGA__CHANGE_POLICY__SOURCE_FILE;
        request.file = bytes_of(file.data);
        status = change(cli, TRIGA__CHANGE_POLICY__ACTION__USE, &request, err);
    } else {
        err->code = EINVAL;
    }
    tg_buffer_fini(&file);
    return status;
}

/* The daemon's names come first, so that a stray file called "fifo" changes nothing. */
static Triga__PolicyStatus *use(struct cli *cli, const char *name, struct tg_error *err)
{
    if (strpbrk(name, "./"))
        return use_file(cli, name, err);
    Triga__ChangePolicy request = TRIGA__CHANGE_POLICY__INIT;
    request.name = bytes_of(name);
    Triga__PolicyStatus *status = change(cli, TRIGA__CHANGE_POLICY__ACTION__USE, &request, err);
    bool may_be_file = !status && err->code == EINVAL && access(name, F_OK) == 0;
    return may_be_file ? use_file(cli, name, err) : status;
}

static Triga__PolicyStatus *tune(struct cli *cli, struct tg_error *err)
{
    Triga__ChangePolicy request = TRIGA__CHANGE_POLICY__INIT;
    Triga__PolicyStatus *status = change(cli, TRIGA__CHANGE_POLICY__ACTION__TUNE, &request, err);
    while (status && status->tuning && status->tuning->running) {
        progress_show(NAN, "training on the cluster's history");
        status = ask(cli, true, err);
    }
    progress_clear();
    if (!status || (status->tuning && !status->tuning->failure[0]))
        return status;
    tg_error_set(err, EIO, "the policy was not tuned: %s",
                 status->tuning ? status->tuning->failure : "the daemon restarted; try again");
    return NULL;
}

static json_t *tuning_json(const Triga__PolicyStatus__Tuning *tuning)
{
    if (!tuning)
        return json_null();
    bool judged = !tuning->running && !tuning->failure[0];
    return json_pack("{s:b, s:o, s:b, s:I, s:o, s:o, s:o}", "running", tuning->running, "failure",
                     tg_json_text(tuning->failure), "won", judged && tuning->won, "jobs",
                     (json_int_t)tuning->jobs, "serving_s",
                     tg_json_real(judged ? tuning->serving_s : NAN), "tuned_s",
                     tg_json_real(judged ? tuning->tuned_s : NAN), "note",
                     tg_json_text(tuning->note));
}

static json_t *share_json(const char *name, double share)
{
    return json_pack("{s:o, s:o}", "name", tg_json_text(name), "share", tg_json_real(share));
}

static json_t *cost_model_json(const Triga__CostModelStatus *model)
{
    json_t *features = json_array();
    for (size_t i = 0; i < model->n_features; i++)
        json_array_append_new(features,
                              share_json(model->features[i]->name, model->features[i]->share));
    json_t *json = json_object();
    json_object_set_new(json, "kind", tg_json_text(model->kind));
    json_object_set_new(json, "age_s", tg_json_real(model->age_s));
    json_object_set_new(json, "records", json_integer((json_int_t)model->records));
    json_object_set_new(json, "judged", json_integer(model->judged));
    json_object_set_new(json, "median_abs_log2_error", tg_json_real(model->median_abs_log2_error));
    json_object_set_new(json, "within_2x", tg_json_real(model->within_2x));
    json_object_set_new(json, "features", features);
    json_object_set_new(json, "last_refit", tg_json_text(model->last_refit));
    return json;
}

static json_t *status_json(const Triga__PolicyStatus *status)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < status->n_inputs; i++)
        json_array_append_new(inputs,
                              share_json(status->inputs[i]->name, status->inputs[i]->share));
    json_t *json = json_object();
    json_object_set_new(json, "name", tg_json_text(status->name));
    json_object_set_new(json, "origin", tg_json_text(bytes_text(status->origin)));
    json_object_set_new(json, "since", tg_json_real(status->since));
    json_object_set_new(json, "previous", tg_json_text(bytes_text(status->previous)));
    json_object_set_new(json, "inputs", inputs);
    json_object_set_new(json, "tuning", tuning_json(status->tuning));
    if (status->cost_model)
        json_object_set_new(json, "cost_model", cost_model_json(status->cost_model));
    return json;
}

static void print_tuning(const Triga__PolicyStatus__Tuning *tuning)
{
    if (tuning->running)
        terminal_say("  tuning:    in progress");
    else if (tuning->failure[0])
        terminal_say("  tuning:    failed: %s", tuning->failure);
    else
        terminal_say("  tuning:    %s", tuning->note);
}

static void print_policy(const Triga__PolicyStatus *status)
{
    terminal_say("Policy: %s (%s)", status->name, bytes_text(status->origin));
    if (isfinite(status->since))
        terminal_say("  chosen:    %s ago",
                     tg_duration_text(fmax(tg_wall_s() - status->since, 0)).text);
    if (status->previous.len > 0)
        terminal_say("  rollback:  to %s", bytes_text(status->previous));
    if (status->tuning)
        print_tuning(status->tuning);
}

static void print_share(size_t rank, double share, const char *what)
{
    if (rank < SHOWN_INPUTS)
        terminal_say("  %-10s %2.0f%%  %s", rank ? "" : "weighs:", 100 * share, what);
}

static void print_cost_model(const Triga__CostModelStatus *model)
{
    terminal_say("Cost model: %s, from %" PRIu64 " run%s", model->kind, model->records,
                 plural(model->records));
    if (isfinite(model->age_s))
        terminal_say("  fitted:    %s ago", tg_duration_text(model->age_s).text);
    if (model->judged > 0)
        terminal_say(
            "  accuracy:  typically off by a factor of %.2f; %.0f%% of the last %u within 2",
            exp2(model->median_abs_log2_error), 100 * model->within_2x, model->judged);
    for (size_t i = 0; i < model->n_features; i++)
        print_share(i, model->features[i]->share, model->features[i]->name);
    if (model->last_refit[0])
        terminal_say("  refit:     %s", model->last_refit);
}

static void print_models(const Triga__PolicyStatus *status)
{
    for (size_t i = 0; i < status->n_inputs; i++)
        print_share(i, status->inputs[i]->share, status->inputs[i]->meaning);
    if (status->cost_model) {
        putchar('\n');
        print_cost_model(status->cost_model);
    }
}

static Triga__PolicyStatus *carry_out(struct cli *cli, const char *verb, int count, char **operands,
                                      struct tg_error *err)
{
    Triga__ChangePolicy request = TRIGA__CHANGE_POLICY__INIT;
    if (strcmp(verb, "use") == 0 && count == 1)
        return use(cli, operands[0], err);
    if (strcmp(verb, "show") == 0 && count == 0)
        return ask(cli, false, err);
    if (strcmp(verb, "tune") == 0 && count == 0)
        return tune(cli, err);
    if (strcmp(verb, "rollback") == 0 && count == 0)
        return change(cli, TRIGA__CHANGE_POLICY__ACTION__ROLLBACK, &request, err);

    static const char *const verbs[] = {"show", "use", "tune", "rollback"};
    const char *meant = tg_text_meant(verb, verbs, TG_COUNT(verbs));
    if (meant && strcmp(meant, verb) != 0)
        tg_error_set(err, EINVAL, "'%s' is not a command; did you mean 'triga policy %s'?", verb,
                     meant);
    else
        tg_error_set(err, EINVAL, "the usage is: %s", syntax.usage);
    return NULL;
}

int command_policy(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    int first = cli_parse(cli, &syntax, argc, argv, NULL, NULL, err);
    if (first < 0)
        return -1;
    const char *verb = first < argc ? argv[first++] : "show";
    const Triga__PolicyStatus *status = carry_out(cli, verb, argc - first, argv + first, err);
    if (!status)
        return -1;
    cli->result = status_json(status);
    if (cli->json)
        return 0;
    print_policy(status);
    if (strcmp(verb, "show") == 0)
        print_models(status);
    return 0;
}
