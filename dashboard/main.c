/* main.c - triga-dashboard. Its threads are libmicrohttpd's; this one only waits for signals. */
#include <errno.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

#include "common/json.h"
#include "common/log.h"
#include "common/options.h"
#include "dashboard/reader.h"
#include "dashboard/server.h"

static int prepare(struct settings *settings, struct tg_config *source, struct tg_error *err)
{
    if (settings_read(settings, source, err) < 0)
        return -1;
    if (source->only_check)
        return 0;
    struct reader *reader = reader_open(settings->database, err);
    if (!reader)
        return -1;
    reader_close(reader);
    return settings_load_token(settings, &source->arena, err);
}

static void announce(const struct server *server, const struct settings *settings)
{
    if (settings->json)
        tg_json_print(json_pack("{s:s, s:o}", "url", server_url(server), "token_file",
                                tg_json_text(settings->token_file)));
    else
        puts(server_url(server));
    fflush(stdout);
    if (settings->token_file && !settings->json)
        tg_log_info("sign in with any name, and the token in %s as the password",
                    settings->token_file);
    sd_notifyf(0, "READY=1\nSTATUS=%s", server_url(server));
}

/* Returns true with new settings after a SIGHUP, or false when it is time to stop. */
static bool await_reload(const sigset_t *signals, struct settings *fresh, struct tg_config *source)
{
    int number;
    while (sigwait(signals, &number) == 0 && number == SIGHUP) {
        struct tg_error err;
        if (prepare(fresh, source, &err) == 0)
            return true;
        tg_log_warning("the old settings stay in force: %s", err.message);
    }
    return false;
}

/* The old server must have stopped, since the new one may want its port. */
static struct server *start_again(struct settings *settings, const struct settings *fresh,
                                  struct tg_error *err)
{
    struct server *server = server_start(fresh, err);
    if (server) {
        *settings = *fresh;
        return server;
    }
    tg_log_warning("the old settings stay in force: %s", err->message);
    return server_start(settings, err);
}

static int serve(struct settings *settings, const sigset_t *signals, struct tg_config *source,
                 struct tg_error *err)
{
    struct server *server = server_start(settings, err);
    while (server) {
        announce(server, settings);
        struct settings fresh;
        bool reloads = await_reload(signals, &fresh, source);
        server_stop(server);
        if (!reloads)
            return 0;
        server = start_again(settings, &fresh, err);
    }
    return -1;
}

static int run(struct tg_config *source, struct tg_error *err)
{
    struct settings settings;
    if (prepare(&settings, source, err) < 0)
        return -1;
    if (source->only_check) {
        tg_config_say_valid(source);
        return 0;
    }

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (source->path) /* Otherwise it means that the terminal has closed. */
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    return serve(&settings, &signals, source, err);
}

int main(int argc, char **argv)
{
    struct tg_config source = {.argc = argc, .argv = argv};
    struct tg_error err;
    int status = run(&source, &err);
    tg_config_fini(&source);
    if (status == 0)
        return 0;
    tg_complain("%s", err.message);
    if (tg_mentions_option(argv, "--json"))
        tg_json_print(json_pack("{s:o}", "error", tg_json_text(err.message)));
    return err.code == EINVAL ? 2 : 1;
}
