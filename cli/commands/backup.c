/* backup.c - `triga backup` and `triga restore`. trigad does the work, as a helper. */
#include <errno.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/daemon_folder.h"
#include "cli/helper.h"
#include "cli/terminal.h"
#include "common/units.h"

static const struct tg_syntax backup_syntax = {
    .usage = "triga backup [--dir FOLDER] BACKUP",
    .summary = "Copies a cluster's database, files, logs, keys and policies to a new folder.",
    .details = "The daemon may be running. Run it on the daemon's host, as root or as the daemon's "
               "account.\nThe backup holds users' files and secrets, so keep it private.",
    .groups = {daemon_folder_options},
};

static const struct tg_syntax restore_syntax = {
    .usage = "triga restore [--dir FOLDER] BACKUP",
    .summary = "Puts a backup in place of a stopped daemon's state, which is set aside.",
    .details = "No id is issued twice. Unfinished jobs are held until `triga release`, since they "
               "may have run\nafter the backup was taken.",
    .groups = {daemon_folder_options},
};

/* Leaves trigad's answer in the cli's result, with the two paths. */
static int have_trigad_do_it(struct cli *cli, const struct tg_syntax *syntax, int argc, char **argv,
                             struct tg_error *err)
{
    const char *stated = NULL;
    int first = cli_parse(cli, syntax, argc, argv, daemon_folder_take_option, &stated, err);
    if (first < 0)
        return -1;
    if (first + 1 != argc)
        return tg_fail(err, EINVAL, "name one backup folder; the usage is: %s", syntax->usage);
    char *backup = cli_absolute_path(&cli->arena, argv[first], err);
    const char *folder = backup ? daemon_folder_find(cli, stated, err) : NULL;
    if (!folder)
        return -1;
    for (size_t end = strlen(backup); end > 1 && backup[end - 1] == '/'; end--)
        backup[end - 1] = '\0';

    cli->result =
        helper_ask_sibling("trigad", (const char *[]){argv[0], folder, backup, NULL}, err);
    if (!cli->result)
        return -1;
    json_object_set_new(cli->result, "folder", tg_json_text(folder));
    json_object_set_new(cli->result, "backup", tg_json_text(backup));
    return 0;
}

static size_t count_of(const struct cli *cli, const char *key)
{
    return (size_t)json_integer_value(json_object_get(cli->result, key));
}

static const char *text_of(const struct cli *cli, const char *key)
{
    return json_string_value(json_object_get(cli->result, key));
}

int command_backup(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    if (have_trigad_do_it(cli, &backup_syntax, argc, argv, err) < 0)
        return -1;
    uint64_t bytes = (uint64_t)json_integer_value(json_object_get(cli->result, "bytes"));
    size_t files = count_of(cli, "files");
    if (!cli->json)
        terminal_say("Backed up %s to %s: %s in %zu file%s.", text_of(cli, "folder"),
                     text_of(cli, "backup"), tg_size_text(bytes).text, files, plural(files));
    return 0;
}

int command_restore(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    if (have_trigad_do_it(cli, &restore_syntax, argc, argv, err) < 0)
        return -1;
    if (cli->json)
        return 0;
    terminal_say("Restored %s from %s. The next job will be %" JSON_INTEGER_FORMAT ".",
                 text_of(cli, "folder"), text_of(cli, "backup"),
                 json_integer_value(json_object_get(cli->result, "last_job")) + 1);
    if (text_of(cli, "replaced"))
        terminal_say("What was there is in %s/%s; delete that once you are satisfied.",
                     text_of(cli, "folder"), text_of(cli, "replaced"));
    size_t held = count_of(cli, "unfinished_jobs");
    if (held > 0)
        terminal_say("%zu unfinished job%s held. Start the daemon, then `triga cancel` those that "
                     "have run and `triga release` the rest.",
                     held, held == 1 ? " is" : "s are");
    return 0;
}
