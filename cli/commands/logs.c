#include <inttypes.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "common/log.h"

enum {
    OPTION_FOLLOW = 1,
    OPTION_NO_LABELS,
};

static const struct tg_option options[] = {
    {OPTION_FOLLOW, "follow", NULL, "go on until the job ends", 'f'},
    {OPTION_NO_LABELS, "no-labels", NULL, "do not say which task wrote each line", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga logs [-f] ID",
    .summary = "Prints a job's output and errors, each on the same stream here.",
    .groups = {options},
    .details =
        "For a job of many tasks, each line starts with [ID.INDEX]. Ctrl-C never cancels.\n\n"
        "Examples:\n"
        "  triga logs -f 12\n"
        "  triga logs 12.3 > result.txt",
};

struct choices {
    bool follow;
    bool no_labels;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct choices *choices = context;
    return cli_set_flag(id == OPTION_FOLLOW ? &choices->follow : &choices->no_labels, id, value,
                        err);
}

/* NUL is written as \x00, like the bytes that are not UTF-8. */
static json_t *log_json(const struct tg_buffer *log)
{
    struct tg_buffer text = {0};
    for (size_t at = 0; at < log->size; at++) {
        size_t length = strlen(log->data + at);
        tg_buffer_append(&text, log->data + at, length);
        at += length;
        if (at < log->size)
            tg_buffer_printf(&text, "\\x00");
    }
    json_t *json = text.size > 0 ? tg_json_text(text.data) : json_string("");
    tg_buffer_fini(&text);
    return json;
}

int command_logs(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct choices choices = {0};
    struct output output = {.fds = {STDOUT_FILENO, STDERR_FILENO}};
    if (cli_parse_target(cli, &syntax, argc, argv, take_option, &choices, &output.target, err) < 0)
        return -1;
    const Triga__JobDetails *details = choices.follow
                                           ? remote_show_patiently(cli, output.target, err)
                                           : remote_show(cli, output.target, err);
    if (!details)
        return -1;
    output.spec = details->spec;
    if (!output.target.one_task && output.spec && target_job_size(output.spec) > 1)
        output.style = choices.no_labels ? OUTPUT_LINES : OUTPUT_LABELLED;
    if (cli->json)
        output.fds[0] = output.fds[1] = -1;

    Triga__JobStatus *settled;
    int status = output_copy(&output, cli, choices.follow, &settled, err);
    output_flush(&output);
    if (status == 0 && !cli->json && output.spec &&
        output.spec->kind == TRIGA__JOB_SPEC__KIND__INFER)
        tg_complain("inference logs only what went wrong; 'triga show %" PRIu64 "' has the results",
                    output.target.job);
    if (cli->json)
        cli->result = json_pack("{s:I, s:o, s:o}", "id", (json_int_t)output.target.job, "stdout",
                                log_json(&output.kept[0]), "stderr", log_json(&output.kept[1]));
    output_fini(&output);
    return status;
}
