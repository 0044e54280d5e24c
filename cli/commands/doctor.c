#include "cli/checkup.h"
#include "cli/commands/commands.h"
#include "cli/daemon_folder.h"
#include "cli/terminal.h"

static const struct tg_syntax syntax = {
    .usage = "triga doctor [--dir FOLDER]",
    .summary = "Checks this installation and its cluster, and says what to fix.",
    .details = "It changes nothing, and works whether or not the daemon is up. It exits with 1 if "
               "it finds a\nproblem; warnings leave the status 0.",
    .groups = {daemon_folder_options},
};

static const char *text_of(const json_t *finding, const char *key)
{
    return json_string_value(json_object_get(finding, key));
}

static void print(const struct checkup *checkup)
{
    for (size_t i = 0; i < json_array_size(checkup->findings); i++) {
        const json_t *finding = json_array_get(checkup->findings, i);
        terminal_say("%-8s %-12s %s", text_of(finding, "status"), text_of(finding, "check"),
                     text_of(finding, "text"));
        if (text_of(finding, "fix"))
            terminal_say("%21s Fix: %s", "", text_of(finding, "fix"));
    }
    size_t problems = checkup->counts[FINDING_PROBLEM];
    size_t warnings = checkup->counts[FINDING_WARNING];
    printf("\n%zu problem%s, %zu warning%s.\n", problems, plural(problems), warnings,
           plural(warnings));
}

int command_doctor(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    const char *stated = NULL;
    if (cli_parse_bare(cli, &syntax, argc, argv, daemon_folder_take_option, &stated, err) < 0)
        return -1;

    struct checkup checkup = {.cli = cli, .findings = json_array()};
    checkup_programs(&checkup);
    const Triga__DaemonInfo *daemon = checkup_daemon(&checkup);
    const char *folder = daemon_folder_find(cli, stated, err);
    if (folder)
        checkup_folder(&checkup, folder, daemon != NULL);
    else
        checkup_note(&checkup, "folder", FINDING_SKIPPED, NULL, "%s", err->message);
    if (daemon) {
        checkup_nodes(&checkup, daemon);
        checkup_jobs(&checkup, daemon);
    }

    bool is_well = checkup.counts[FINDING_PROBLEM] == 0;
    cli->result = json_pack("{s:b, s:o}", "ok", is_well, "findings", checkup.findings);
    if (!cli->json)
        print(&checkup);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
