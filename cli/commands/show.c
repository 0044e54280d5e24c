#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/roles.h"
#include "proto/status.h"
#include "proto/tasks.h"

enum {
    MAX_PRINTED_RESULTS = 20
};

static const struct tg_syntax syntax = {
    .usage = "triga show ID",
    .summary = "Describes a job, or with ID.INDEX one of its tasks.",
    .details = "Examples:\n"
               "  triga show 12\n"
               "  triga show 12.3 --json",
};

/* What is unknown gets no line. */
static void add_field(struct table *table, const char *name, const char *value)
{
    if (!*value)
        return;
    table_add(table, "%s", name);
    table_add(table, "%s", value);
}

static void add_duration(struct table *table, const char *name, double seconds)
{
    if (seconds > 0)
        add_field(table, name, tg_duration_text(seconds).text);
}

static void add_date(struct table *table, const char *name, double since_1970_s)
{
    if (!isfinite(since_1970_s))
        return;
    time_t seconds = (time_t)since_1970_s;
    char text[32];
    strftime(text, sizeof text, "%F %T", localtime(&seconds));
    add_field(table, name, text);
}

/* As a shell would take it back. */
static void append_quoted(struct tg_buffer *line, const char *word)
{
    if (*word && !strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]#~!")) {
        tg_buffer_printf(line, "%s", word);
        return;
    }
    tg_buffer_printf(line, "'");
    for (; *word; word++)
        tg_buffer_append(line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    tg_buffer_printf(line, "'");
}

static void add_command(struct table *table, const Triga__JobSpec *spec, Triga__Target target,
                        struct tg_arena *arena)
{
    struct tg_buffer line = {0};
    if (spec->kind != TRIGA__JOB_SPEC__KIND__COMMAND)
        tg_buffer_printf(&line, "%s", status_kind_name(spec->kind));
    uint32_t task = target_tasks(target, spec).first;
    const Triga__Role *role = spec->n_roles > 0 ? roles_find(spec, task) : NULL;
    bool is_roles = role && role->n_argv > 0;
    for (size_t i = 0; i < (is_roles ? role->n_argv : spec->n_argv); i++) {
        const char *word = bytes_text(is_roles ? role->argv[i] : spec->argv[i]);
        tg_buffer_printf(&line, "%s", line.size ? " " : "");
        append_quoted(&line, target.one_task ? tasks_expand(spec, task, word, arena) : word);
    }
    add_field(table, "command", tg_buffer_text(&line));
    tg_buffer_fini(&line);
}

static void add_roles(struct table *table, const Triga__JobDetails *details, struct tg_arena *arena)
{
    uint32_t first = 0;
    for (size_t i = 0; i < details->spec->n_roles; i++) {
        const Triga__Role *role = details->spec->roles[i];
        const char *text =
            tg_arena_format(arena, "%s, from rank %u: %u", role->name, first, role->least);
        if (role->most > role->least)
            text = tg_arena_format(arena, "%s..%u", text, role->most);
        for (size_t k = 0; k < role->n_on; k++)
            text = tg_arena_format(arena, "%s %s %s", text, k ? "or" : "on", role->on[k]);
        if (details->gang && i < details->gang->n_running)
            text = tg_arena_format(arena, "%s; %u running", text, details->gang->running[i]);
        add_field(table, "role", text);
        first += role->most;
    }
    if (details->gang && isfinite(details->gang->cpus_per_sm))
        add_field(table, "CPUs per SM", tg_arena_format(arena, "%.2f", details->gang->cpus_per_sm));
}

static void add_request(struct table *table, const Triga__JobSpec *spec, struct tg_arena *arena)
{
    for (size_t i = 0; i < spec->n_on && spec->n_roles == 0; i++)
        add_field(table, i ? "or on" : "on", spec->on[i]);
    for (size_t i = 0; i < spec->n_after; i++)
        add_field(table, "after", tg_arena_format(arena, "%" PRIu64, spec->after[i]));
    if (spec->priority != 0)
        add_field(table, "priority", tg_arena_format(arena, "%d", spec->priority));
    add_duration(table, "time limit", spec->time_limit_s);
    add_duration(table, "deadline", spec->deadline_s);
    add_duration(table, "grace", spec->grace_s);
    add_field(table, "out", bytes_text(spec->out));
}

static void add_outcome(struct table *table, const Triga__JobStatus *status, struct tg_arena *arena)
{
    add_field(table, "state", describe_state(status, arena));
    add_field(table, "message", bytes_text(status->message));
    if (describe_task_total(status) > 1)
        add_field(table, "tasks", describe_tasks(status, arena));
    if (isfinite(status->share_done))
        add_field(table, "progress",
                  tg_arena_format(arena, "%.0f%%", floor(100 * status->share_done)));
    add_duration(table, "time left", status->left_s);
    add_field(table, "values", describe_values(status, arena));
    if (status->exit_code >= 0)
        add_field(table, "exit code", tg_arena_format(arena, "%d", status->exit_code));
    add_field(table, "node", status->node);
    add_field(table, "device", describe_device(status, arena));
    add_field(table, "model", status->device_model);
    add_date(table, "submitted", status->submitted_at);
    add_date(table, "started", status->started_at);
    add_date(table, "ended", status->ended_at);
    add_duration(table, "predicted", status->predicted_s);
    add_duration(table, "run time", status->runtime_s);
    if (isfinite(status->energy_j))
        add_field(table, "energy", tg_arena_format(arena, "%.3g J", status->energy_j));
}

static void add_last_end(struct table *table, const Triga__JobDetails *details,
                         struct tg_arena *arena)
{
    const Triga__TaskEnd *end = details->last_end;
    if (describe_task_total(details->status) == 1) {
        add_duration(table, "CPU time", end->cpu_s);
        if (end->peak_memory_bytes > 0)
            add_field(table, "peak memory", tg_size_text(end->peak_memory_bytes).text);
    }
    add_field(table, "folder",
              tg_arena_format(arena, "%s%s", bytes_text(end->folder),
                              end->scratch ? " (a scratch folder)" : ""));
}

static void add_end(struct table *table, const Triga__JobDetails__Attempt *attempt)
{
    const char *end = *attempt->end ? attempt->end : "running";
    if (attempt->evicted_for)
        table_add(table, "%s (%s, for job %" PRIu64 ")", end, attempt->evicted,
                  attempt->evicted_for);
    else if (*attempt->evicted)
        table_add(table, "%s (%s)", end, attempt->evicted);
    else
        table_add(table, "%s", end);
}

static void print_attempts(const Triga__JobDetails *details)
{
    struct table table = table_with_headings(
        (const char *[]){"ATTEMPT", "NODE", "SHAPE", "TASKS", "STAGE", "RUN", "END", NULL});
    for (size_t i = 0; i < details->n_attempts; i++) {
        const Triga__JobDetails__Attempt *attempt = details->attempts[i];
        table_add(&table, "%" PRIu64, attempt->id);
        table_add(&table, "%s", attempt->node);
        table_add(&table, "%s", attempt->shape);
        table_add(&table, "%u", attempt->task_count);
        table_add(&table, "%s", tg_duration_text(attempt->stage_s).text);
        table_add(&table, "%s", tg_duration_text(attempt->run_s).text);
        add_end(&table, attempt);
    }
    putchar('\n');
    table_show(&table, (const char *[]){"STAGE", "ATTEMPT", "TASKS", "SHAPE", NULL});
    if (details->attempt_count > details->n_attempts)
        terminal_say("These are the latest of %" PRIu64 " attempts.", details->attempt_count);
}

static void print_details(const Triga__JobDetails *details, Triga__Target target,
                          struct tg_arena *arena)
{
    struct table table = {.columns = 2};
    add_field(&table, target.one_task ? "task" : "job", target_text(target).text);
    add_field(&table, "name", bytes_text(details->status->name));
    add_field(&table, "user", details->status->user);
    if (details->spec) {
        add_command(&table, details->spec, target, arena);
        add_roles(&table, details, arena);
        add_request(&table, details->spec, arena);
    }
    add_outcome(&table, details->status, arena);
    if (details->checkpoint_at > 0) {
        add_field(&table, "checkpoint", tg_size_text(details->checkpoint_bytes).text);
        add_date(&table, "saved", details->checkpoint_at);
    }
    if (details->last_end)
        add_last_end(&table, details, arena);
    table_print(&table, 0, stdout);
    if (details->n_attempts > 0)
        print_attempts(details);
}

static int show_results(struct cli *cli, const Triga__JobSpec *spec, Triga__Target target,
                        struct tg_error *err)
{
    struct task_span all = target_tasks(target, spec);
    struct report report = {.job = target.job, .spec = spec, .unread = all};
    if (!cli->json)
        report.unread.end = TG_MIN(all.end, all.first + MAX_PRINTED_RESULTS);
    int status = report_read(&report, cli, false, err);
    if (status == 0 && cli->json) {
        report_add_json(&report, cli->result);
    } else if (status == 0 && json_array_size(report.rows) > 0) {
        putchar('\n');
        report_print(&report);
        if (report.unread.end < all.end)
            terminal_say("--json gives the results of all %u tasks.", all.end);
    }
    report_fini(&report);
    return status;
}

int command_show(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    Triga__Target target;
    if (cli_parse_target(cli, &syntax, argc, argv, NULL, NULL, &target, err) < 0)
        return -1;
    const Triga__JobDetails *details = remote_show(cli, target, err);
    if (!details)
        return -1;
    if (cli->json)
        cli->result = describe_details_json(details, &target);
    else
        print_details(details, target, &cli->arena);
    if (!details->spec || details->spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
        return 0;
    return show_results(cli, details->spec, target, err);
}
