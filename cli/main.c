/* main.c - the table of commands, and what they all do first and last. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/discovery.h"
#include "cli/helper.h"
#include "cli/progress.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"

struct command {
    const char *name;
    const char *summary;
    cli_command *run;
    const char *helper;  /* instead of `run`: a program beside this one, given the arguments */
    const char *heading; /* starts a new part of the help */
    int error_status;    /* for all of its own errors; 0 chooses by the error */
    bool passes_name;    /* The helper has a command of the same name. */
};

static const struct command commands[] = {
    {"run", "run a command, and wait for it", command_run, .heading = "Start work",
     .error_status = EXIT_RUN_ERROR},
    {"submit", "queue a command, and print its id", .run = command_submit},
    {"infer", "run a model on images or tensors", .run = command_infer},
    {"train", "train a policy by reinforcement learning", .run = command_train},
    {"eval", "score a trained policy", .helper = "triga-worker", .passes_name = true},
    {"export", "quantise a trained policy", .helper = "triga-worker", .passes_name = true},
    {"inspect", "list a model's layers, and where each can run", .helper = "triga-worker",
     .passes_name = true},

    {"jobs", "list jobs", command_jobs, .heading = "Follow it"},
    {"top", "watch the devices, the running jobs and the queue", .run = command_top},
    {"show", "describe a job", .run = command_show},
    {"why", "explain why a job waits, or why it ran where it did", .run = command_why},
    {"logs", "print a job's output", .run = command_logs},
    {"exec", "run a command beside a running job", command_exec, .error_status = EXIT_RUN_ERROR},
    {"wait", "wait for jobs to end", .run = command_wait},
    {"cancel", "stop jobs", .run = command_cancel},
    {"hold", "keep jobs from starting", .run = command_hold},
    {"release", "let held jobs run", .run = command_release},
    {"retry", "run the failed tasks of jobs again", .run = command_retry},
    {"update", "change jobs' priority or time limit", .run = command_update},
    {"fetch", "bring back a job's files", .run = command_fetch},

    {"up", "start a cluster on this machine", command_up, .heading = "The cluster"},
    {"down", "stop it", .run = command_down},
    {"nodes", "list the nodes and their devices", .run = command_nodes},
    {"usage", "show who has used what, and their limits", .run = command_usage},
    {"dashboard", "serve the web dashboard, and metrics for Prometheus", .run = command_dashboard},
    {"drain", "give a node no new work", .run = command_drain},
    {"resume", "give it work again", .run = command_resume},
    {"reserve", "keep nodes for somebody until a date", .run = command_reserve},
    {"remove", "take a node out of the cluster", .run = command_remove},
    {"policy", "show, switch or tune the dispatch policy", .run = command_policy},
    {"doctor", "check the installation, and say what to fix", .run = command_doctor},
    {"self-test", "check this machine's FPGA board", .helper = "triga-worker", .passes_name = true},
    {"backup", "copy the cluster's state to a folder", .run = command_backup},
    {"restore", "put a backup in its place", .run = command_restore},
    {"sim", "replay traces on a simulated cluster", .helper = "triga-sim"},

    {"invite", "let nodes or a user in", command_invite, .heading = "Other hosts"},
    {"login", "use the cluster that invited you", .run = command_login},
    {"logout", "stop using it", .run = command_logout},
    {"tokens", "list invitations and tokens", .run = command_tokens},
    {"revoke", "end them", .run = command_revoke},
};

static void print_help(FILE *out)
{
    fputs("Usage: triga COMMAND [OPTIONS]\n\n"
          "Runs work on a cluster of CPUs, GPUs and FPGAs.\n",
          out);
    for (const struct command *at = commands; at < commands + TG_COUNT(commands); at++) {
        if (at->heading)
            fprintf(out, "\n%s:\n", at->heading);
        if (!at->helper || helper_is_installed(at->helper))
            fprintf(out, "  %-9s %s\n", at->name, at->summary);
    }
    fputs("\nTo begin:\n"
          "  triga up\n"
          "  triga run -- python3 train.py\n\n"
          "'triga COMMAND --help' gives a command's options, with examples.\n",
          out);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

/* What other schedulers, and habit, call them. */
static const char *const synonyms[][2] = {
    {"sbatch", "submit"},  {"srun", "run"},    {"squeue", "jobs"},       {"sacct", "jobs --all"},
    {"scancel", "cancel"}, {"sinfo", "nodes"}, {"list", "jobs"},         {"ls", "jobs"},
    {"ps", "jobs"},        {"queue", "jobs"},  {"status", "jobs"},       {"kill", "cancel"},
    {"start", "up"},       {"stop", "down"},   {"version", "--version"}, {"-V", "--version"},
    {"-v", "--version"},
};

static const char *command_meant(const char *word)
{
    for (size_t i = 0; i < TG_COUNT(synonyms); i++)
        if (strcmp(word, synonyms[i][0]) == 0)
            return synonyms[i][1];
    const char *names[TG_COUNT(commands)];
    for (size_t i = 0; i < TG_COUNT(commands); i++)
        names[i] = commands[i].name;
    return tg_text_meant(word, names, TG_COUNT(names));
}

static int refuse_command(const char *word, struct tg_error *err)
{
    const char *meant = command_meant(word);
    if (meant)
        return tg_fail(err, EINVAL, "'%s' is not a command; did you mean 'triga %s'?", word, meant);
    return tg_fail(err, EINVAL, "'%s' is not a command; 'triga --help' lists them", word);
}

static int become_helper(const struct command *command, char **argv, struct tg_error *err)
{
    char *path = tg_sibling_program(command->helper);
    if (command->passes_name)
        argv--; /* to the place of this program's own name, under which the helper then complains */
    argv[0] = command->passes_name ? program_invocation_name : path;
    execv(path, argv);
    tg_error_set_errno(err, "'triga %s' needs the program %s", command->name, path);
    free(path);
    return -1;
}

static int start_command(const struct command *command, struct cli *cli, int argc, char **argv,
                         struct tg_error *err)
{
    if (command && command->run) {
        discovery_find(cli);
        return command->run(cli, argc, argv, err);
    }
    cli->json = tg_mentions_option(argv, "--json"); /* for the error, which is all that follows */
    return command ? become_helper(command, argv, err) : refuse_command(argv[0], err);
}

static int report_error(const struct command *command, struct cli *cli, const struct tg_error *err)
{
    progress_clear();
    tg_complain("%s", err->message);
    if (!json_is_object(cli->result)) {
        json_decref(cli->result);
        cli->result = json_object();
    }
    json_object_set_new(cli->result, "error", tg_json_text(err->message));
    if (command && command->error_status)
        return command->error_status;
    return err->code == EINVAL || err->code == ENOENT ? EXIT_REFUSED : EXIT_FAILURE;
}

static int run_command(int argc, char **argv)
{
    const struct command *command = find_command(argv[0]);
    struct cli cli = {0};
    struct tg_error err;
    int status = start_command(command, &cli, argc, argv, &err);
    if (status < 0)
        status = report_error(command, &cli, &err);

    /* Only a signal ends a command with neither a result nor an error. */
    if (cli.json && !cli.result)
        cli.result = json_pack("{s:s}", "error", "interrupted");
    if (cli.json)
        long_list_print(&cli.long_list, json_incref(cli.result));
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0) {
        tg_error_set(&err, EIO, "cannot write to standard output");
        status = report_error(command, &cli, &err);
    }
    json_decref(cli.result);
    client_destroy(cli.client);
    tg_arena_fini(&cli.arena);
    return status;
}

/* Otherwise a socket would take the number of a closed stream, and be sent a job's output. */
static void fill_closed_streams(void)
{
    struct pollfd streams[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    poll(streams, TG_COUNT(streams), 0);
    for (size_t i = 0; i < TG_COUNT(streams); i++)
        if (streams[i].revents & POLLNVAL && open("/dev/null", O_RDWR) < 0)
            abort();
}

static bool is_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_REFUSED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("triga " TRIGA_VERSION);
        return 0;
    }
    if (argc == 2 && is_help(argv[1])) {
        print_help(stdout);
        return 0;
    }
    if (argc > 2 && (is_help(argv[1]) || strcmp(argv[1], "--json") == 0)) {
        /* As if it had come after the command's name. */
        char *option = is_help(argv[1]) ? "--help" : argv[1];
        argv[1] = argv[2];
        argv[2] = option;
    }
    return run_command(argc - 1, argv + 1);
}
