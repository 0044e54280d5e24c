/* `exec`: a command beside a running job. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "common/log.h"
#include "proto/frame.h"
#include "proto/secret.h"
#include "proto/tunnel.h"

static const struct tg_option options[] = {
    {1, "pty", NULL, "give the command a terminal", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga exec [--pty] ID [--] COMMAND...",
    .summary = "Runs a command beside one of your running jobs, without waiting in the queue.",
    .groups = {options},
    .options_first = true,
    .details =
        "It has the job's node, account, folder, environment and devices, and ends when the\n"
        "job does. Exits with its status, 128+N after signal N, and 125 for triga's errors.\n\n"
        "Examples:\n"
        "  triga exec 12 -- nvidia-smi\n"
        "  triga exec --pty 12.3 -- bash",
};

/* Options may stand on either side of the id. */
static int parse(struct cli *cli, int argc, char **argv, Triga__Exec *exec, struct tg_error *err)
{
    bool wants_terminal = false;
    int id = cli_parse(cli, &syntax, argc, argv, cli_set_flag, &wants_terminal, err);
    if (id < 0)
        return -1;
    if (id == argc)
        return cli_refuse_no_id(&syntax, err);
    if (target_parse(argv[id], exec->target, err) < 0)
        return -1;
    int skipped = cli_parse(cli, &syntax, argc - id, argv + id, cli_set_flag, &wants_terminal, err);
    if (skipped < 0)
        return -1;
    if (id + skipped == argc)
        return tg_fail(err, EINVAL, "the command is missing; the usage is: %s", syntax.usage);
    for (int i = id + skipped; i < argc; i++)
        MESSAGE_ADD(&cli->arena, exec->visit, argv, bytes_of(argv[i]));
    if (wants_terminal)
        exec->visit->terminal = console_open(&cli->arena);
    return 0;
}

static void *send_keys(void *context)
{
    struct tunnel *tunnel = context;
    struct tg_buffer frames = {0};
    struct tg_error seen_by_the_receiver_too;
    do {
        tg_buffer_truncate(&frames, 0);
        console_read(&frames, TUNNEL_HEARTBEAT_MS);
    } while (tunnel_send(tunnel, tg_buffer_text(&frames), frames.size, &seen_by_the_receiver_too) >
             0);
    tg_buffer_fini(&frames);
    client_destroy(tunnel->client);
    free(tunnel);
    return NULL;
}

/* Returns 1 and sets `*end` at the last of the news, or 0 if more is to come, or -1. */
static int take_news(struct cli *cli, struct tg_buffer *frames, const Triga__VisitNews__End **end,
                     struct tg_error *err)
{
    struct tg_arena arena = {0};
    size_t used = 0;
    void *message;
    int status;
    while ((status = frame_next(frames, &used, &arena, &triga__visit_news__descriptor, &message,
                                err)) > 0) {
        const Triga__VisitNews *news = message;
        if (news->end) {
            *end = message_copy(&cli->arena, news->end);
            break;
        }
        bool is_error = cli->json || news->stream != TRIGA__LOG_RECORD__STREAM__OUTPUT;
        if (output_write(is_error ? STDERR_FILENO : STDOUT_FILENO, bytes_text(news->data),
                         news->data.len) < 0) {
            status = tg_fail_errno(err, "cannot write the command's output");
            break;
        }
    }
    tg_buffer_consume(frames, used);
    tg_arena_fini(&arena);
    return status;
}

static const Triga__VisitNews__End *follow(struct cli *cli, struct tunnel *tunnel,
                                           struct tg_error *err)
{
    const Triga__VisitNews__End *end = NULL;
    struct tg_buffer frames = {0};
    int status;
    do
        status = tunnel_receive(tunnel, &frames, err);
    while (status > 0 && take_news(cli, &frames, &end, err) == 0);
    if (status == 0)
        tg_error_set(err, EPIPE,
                     "the command was cut off: its task has ended, or its node has gone");
    tg_buffer_fini(&frames);
    return end;
}

static int conclude(struct cli *cli, const Triga__VisitNews__End *end, struct tg_error *err)
{
    if (end->exit_code < 0)
        return tg_fail(err, EIO, "%s", bytes_text(end->message));
    if (end->message.len > 0)
        tg_complain("%s", bytes_text(end->message));
    cli->result = json_pack("{s:i}", "exit_code", end->exit_code);
    return end->exit_code;
}

int command_exec(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    Triga__Target target;
    Triga__Visit visit = TRIGA__VISIT__INIT;
    Triga__Exec exec = TRIGA__EXEC__INIT;
    exec.target = &target;
    exec.visit = &visit;
    if (parse(cli, argc, argv, &exec, err) < 0)
        return -1;
    secret_fill(NULL, (unsigned char *)&visit.id, sizeof visit.id);
    interrupt_catch(); /* The command may start before the reply arrives. */
    if (!remote_call(cli, REMOTE_REQUEST(EXEC, .exec = &exec), err))
        return -1;

    interrupt_arm(cli);
    if (visit.terminal)
        console_make_raw();
    struct tunnel keys = {.client = client_create(cli->address), .visit = visit.id};
    pthread_detach(interrupt_start_thread(send_keys, tg_memdup(&keys, sizeof keys)));
    struct tunnel news = {.client = cli->client, .visit = visit.id};
    const Triga__VisitNews__End *end = follow(cli, &news, err);
    console_restore();
    interrupt_clear();
    tunnel_leave(&news);
    if (interrupt_signal())
        return EXIT_SIGNAL + interrupt_signal();
    return end ? conclude(cli, end, err) : -1;
}
