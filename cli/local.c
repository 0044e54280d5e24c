#include "cli/local.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/discovery.h"
#include "cli/remote.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/text.h"

enum {
    OPTIONS_FORMAT = 1,
    REJOIN_PATIENCE_S = 3,
    LOOK_AGAIN_MS = 5,
};

int local_open(struct local *local, struct cli *cli, bool create, struct tg_error *err)
{
    const char *folder = discovery_use_local(cli, err);
    *local = (struct local){cli, {"trigad", folder}, {"triga-agent", folder}, -1};
    if (!folder || (create && tg_make_folders(folder, 0700, err) < 0))
        return -1;
    local->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (local->lock_fd < 0)
        return errno == ENOENT ? 0 : tg_fail_errno(err, "cannot open %s", folder);

    /* Where a folder cannot be locked, the pid files still keep out a second service. */
    flock(local->lock_fd, LOCK_EX);
    return 1;
}

void local_close(struct local *local)
{
    if (local->lock_fd >= 0)
        close(local->lock_fd);
    local->lock_fd = -1;
}

static const char *options_path(const struct local *local)
{
    return tg_arena_format(&local->cli->arena, "%s/agent-options.json", local->agent.folder);
}

json_t *local_recall_options(const struct local *local)
{
    json_t *file = json_load_file(options_path(local), 0, NULL);
    json_t *options = json_object_get(file, "options");
    options = json_is_array(options) ? json_incref(options) : NULL;
    json_decref(file);
    return options;
}

static int remember_options(const struct local *local, json_t *options, struct tg_error *err)
{
    json_t *file = json_pack("{s:i, s:O}", "format", OPTIONS_FORMAT, "options", options);
    char *text = json_dumps(file, JSON_INDENT(2));
    int status = tg_replace_file(options_path(local), text, strlen(text), 0600, err);
    free(text);
    json_decref(file);
    return status;
}

static bool is_for_daemon(const char *option)
{
    return tg_text_starts_with(option, "--listen=");
}

/* Those of the options that are one service's, after `skipped` places, and then NULL. */
static const char **arguments_for(const struct local *local, bool daemon, json_t *options,
                                  size_t skipped)
{
    size_t count = json_array_size(options);
    const char **arguments =
        tg_arena_calloc(&local->cli->arena, skipped + count + 1, sizeof *arguments);
    const char **next = arguments + skipped;
    for (size_t i = 0; i < count; i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (option && is_for_daemon(option) == daemon)
            *next++ = option;
    }
    return arguments;
}

static int start_agent(const struct local *local, json_t *options, struct tg_error *err)
{
    const char **arguments = arguments_for(local, false, options, 2);
    arguments[0] = "--server";
    arguments[1] = local->cli->address;
    if (service_start(local->agent, arguments, err) < 0)
        return -1;
    return remember_options(local, options, err);
}

/* An agent that outlived its daemon finds the new one by itself, a moment later. */
static void await_node(struct cli *cli)
{
    struct tg_error unused;
    double deadline_s = tg_monotonic_s() + REJOIN_PATIENCE_S;
    for (Triga__NodeList *list;
         tg_monotonic_s() < deadline_s && (list = remote_nodes(cli, &unused));
         poll(NULL, 0, LOOK_AGAIN_MS))
        for (size_t i = 0; i < list->n_nodes; i++)
            if (strcmp(list->nodes[i]->state, "up") == 0 || list->nodes[i]->drained)
                return;
}

int local_start(const struct local *local, json_t *options, json_t *started, struct tg_error *err)
{
    if (!service_pid(local->daemon)) {
        if (service_start(local->daemon, arguments_for(local, true, options, 0), err) < 0)
            return -1;
        json_array_append_new(started, json_string(local->daemon.program));
    }
    if (!service_pid(local->agent)) {
        if (start_agent(local, options, err) < 0)
            return -1;
        json_array_append_new(started, json_string(local->agent.program));
    }
    if (json_array_size(started) > 0)
        await_node(local->cli);
    return 0;
}
