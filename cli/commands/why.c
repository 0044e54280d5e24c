#include <inttypes.h>
#include <math.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/units.h"

static const struct tg_syntax syntax = {
    .usage = "triga why ID",
    .summary = "Explains why a job waits, or why it ran where it did.",
    .details =
        "For each shape that the job accepts, it gives the predicted time, what that rests on,\n"
        "the jobs in the way and the expected start. Once the job has started, it gives them as\n"
        "they stood then, and says why the chosen one won.",
};

static json_t *option_json(const Triga__Explanation__Option *option)
{
    json_t *blockers = json_array();
    for (size_t i = 0; i < option->n_blocked_by; i++)
        json_array_append_new(blockers, json_integer((json_int_t)option->blocked_by[i]));

    json_t *json = json_object();
    json_object_set_new(json, "shape", tg_json_text(option->shape));
    json_object_set_new(json, "device_model", tg_json_text(option->device_model));
    json_object_set_new(json, "reason", tg_json_text(option->reason));
    json_object_set_new(json, "text", tg_json_text(option->text));
    json_object_set_new(json, "predicted_s", tg_json_real(option->predicted_s));
    json_object_set_new(json, "p90_s", tg_json_real(option->p90_s));
    json_object_set_new(json, "energy_j", tg_json_real(option->energy_j));
    json_object_set_new(json, "chosen", json_boolean(option->chosen));
    json_object_set_new(json, "history", tg_json_text(option->history));
    json_object_set_new(json, "expected_start_s", tg_json_real(option->expected_start_s));
    json_object_set_new(json, "blocked_by", blockers);
    return json;
}

static json_t *explanation_json(const Triga__Explanation *why)
{
    json_t *options = json_array();
    for (size_t i = 0; i < why->n_options; i++)
        json_array_append_new(options, option_json(why->options[i]));
    json_t *json = describe_status_json(why->status);
    json_object_set_new(json, "text", tg_json_text(why->text));
    json_object_set_new(json, "options", options);
    return json;
}

static void print_option(const Triga__Explanation__Option *option, bool waits,
                         struct tg_arena *arena)
{
    const char *mark = waits ? "  <- should end first" : "  <- chosen";
    putchar('\n');
    terminal_say("on %s%s%s%s", option->shape, *option->device_model ? ": " : "",
                 option->device_model, option->chosen ? mark : "");
    if (*option->text)
        terminal_say("  %s", option->text);
    if (isfinite(option->predicted_s))
        terminal_say("  predicted:  %s for each task; nine in ten within %s",
                     tg_duration_text(option->predicted_s).text,
                     tg_duration_text(option->p90_s).text);
    if (isfinite(option->energy_j))
        terminal_say("  energy:     about %.1f J", option->energy_j);
    if (*option->history)
        terminal_say("  history:    %s", option->history);

    const char *blockers = "";
    for (size_t i = 0; i < option->n_blocked_by; i++)
        blockers =
            tg_arena_format(arena, "%s%s%" PRIu64, blockers, i ? ", " : "", option->blocked_by[i]);
    if (*blockers)
        terminal_say("  in the way: job%s %s", plural(option->n_blocked_by), blockers);
    if (isfinite(option->expected_start_s) && option->expected_start_s > 0)
        terminal_say("  %s about %s", waits ? "starts in: " : "wait was:  ",
                     tg_duration_text(option->expected_start_s).text);
}

int command_why(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    Triga__Target target;
    if (cli_parse_target(cli, &syntax, argc, argv, NULL, NULL, &target, err) < 0)
        return -1;
    const Triga__Explanation *why = remote_why(cli, target, err);
    if (!why)
        return -1;
    if (cli->json) {
        cli->result = explanation_json(why);
        return 0;
    }
    terminal_say("Job %s: %s", target_text(target).text, describe_state(why->status, &cli->arena));
    terminal_say("%s", why->text);
    for (size_t i = 0; i < why->n_options; i++)
        print_option(why->options[i], why->status->tasks->queued > 0, &cli->arena);
    return 0;
}
