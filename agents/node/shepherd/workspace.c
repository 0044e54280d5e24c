#include "agents/node/shepherd/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "agents/node/shepherd/mirror.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/log.h"
#include "proto/folder.h"

static bool serve_orders(void *context)
{
    struct task *task = context;
    line_wait(task->line, NULL, 0, 0);
    return true;
}

static bool is_still_wanted(void *context)
{
    struct task *task = context;
    return serve_orders(task) && !line_stops_task(task->line, task->number);
}

static void note_left_out(void *context, const char *path, const char *why)
{
    struct task *task = context;
    spool_notice(task->spool, "%s was left out: %s", path, why);
}

static int make_scratch(struct workspace *workspace, struct task *task, bool with_inputs)
{
    struct tg_error err;
    struct mirror mirror = {
        .account = task->account,
        .go_on = is_still_wanted,
        .left_out = note_left_out,
        .context = task,
    };
    double began_s = tg_monotonic_s();
    workspace->scratch = layout_task_scratch(task->paths, task->number, &task->arena);
    task->end.scratch = true;
    account_enter(task->account);
    int status = tg_make_folders(task->paths->work, 0700, &err);
    if (status == 0)
        status = tg_make_folders(workspace->scratch, 0777, &err);
    account_leave(task->account);
    if (status == 0 && with_inputs)
        status = mirror_copy(&mirror, task->paths->inputs, workspace->scratch, &err);
    task->stage_s += tg_monotonic_s() - began_s;

    if (status < 0 && err.code == ECANCELED)
        task_mark_stopped(task);
    else if (status < 0)
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "staging_failed", "%s", err.message);
    return status;
}

/* Where the task runs if it names no folder, and where a relative one starts. */
static const char *default_folder(struct workspace *workspace, struct task *task)
{
    const Triga__Folder *origin = task->spec->submitted_from;
    bool may_share = task->assignment->shared_folders && !task->spec->inputs[0];
    account_enter(task->account);
    bool is_shared = may_share && folder_judge(origin) != FOLDER_ELSEWHERE;
    account_leave(task->account);
    if (is_shared)
        return bytes_text(origin->path);
    return make_scratch(workspace, task, task->spec->inputs[0]) < 0 ? NULL : workspace->scratch;
}

static int enter(struct workspace *workspace, struct task *task, const char *path)
{
    account_enter(task->account);
    workspace->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool may_enter = workspace->fd >= 0 && (!task->account || eaccess(path, X_OK) == 0);
    account_leave(task->account);
    if (!may_enter)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "missing_path",
                         "cannot enter the folder %s on this node: %s", path, strerror(errno));
    task->end.folder = bytes_of(path);
    return 0;
}

int workspace_open_empty(struct workspace *workspace, struct task *task)
{
    *workspace = (struct workspace){.fd = -1};
    if (make_scratch(workspace, task, false) < 0)
        return -1;
    return enter(workspace, task, workspace->scratch);
}

int workspace_open(struct workspace *workspace, struct task *task)
{
    *workspace = (struct workspace){.fd = -1};
    const char *path = task_expand(task, task->spec->cwd);
    if (path[0] == '/' && task->spec->inputs[0])
        return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "cannot_start",
                         "its inputs go to a scratch folder, so it cannot run in %s; leave out "
                         "--cwd or --input",
                         path);
    if (path[0] != '/') {
        const char *base = default_folder(workspace, task);
        if (!base)
            return -1;
        path = path[0] ? tg_arena_format(&task->arena, "%s/%s", base, path) : base;
    }
    return enter(workspace, task, path);
}

static int collect_path(const struct workspace *workspace, struct task *task, const char *path,
                        struct tg_error *err)
{
    const char *outputs = layout_task_outputs(task->paths, task->number, &task->arena);
    struct mirror mirror = {
        .account = task->account,
        .to_private = true,
        .may_link = workspace->scratch != NULL,
        .fence = mirror_locate(workspace->fd, &task->arena),
        .avoid = task->paths->root,
        .go_on = serve_orders,
        .left_out = note_left_out,
        .context = task,
    };
    if (tg_make_folders(outputs, 0777, err) < 0)
        return -1;
    task->has_outputs = true;
    return mirror_copy(&mirror, path, tg_arena_format(&task->arena, "%s/%s", outputs, path), err);
}

/* To glob(), ".*" also matches "." and "..". */
static bool is_meant(const char *match)
{
    return tg_path_stays_inside(match) && strcmp(basename(match), ".") != 0;
}

static int collect_pattern(const struct workspace *workspace, struct task *task,
                           const char *pattern, struct tg_error *err)
{
    if (!tg_path_stays_inside(pattern)) {
        spool_notice(task->spool, "cannot collect %s: it is not inside the job's folder", pattern);
        return 0;
    }
    glob_t matches = {0};
    account_enter(task->account);
    bool is_literal = eaccess(pattern, F_OK) == 0;
    bool has_matches = !is_literal && glob(pattern, GLOB_BRACE, NULL, &matches) == 0;
    account_leave(task->account);
    if (is_literal)
        return collect_path(workspace, task, pattern, err);
    if (!has_matches)
        spool_notice(task->spool, "nothing to collect matches %s", pattern);
    int status = 0;
    for (size_t i = 0; status == 0 && i < matches.gl_pathc; i++)
        if (is_meant(matches.gl_pathv[i]))
            status = collect_path(workspace, task, matches.gl_pathv[i], err);
    globfree(&matches);
    return status;
}

static void collect(const struct workspace *workspace, struct task *task,
                    const ProtobufCBinaryData *patterns, size_t count)
{
    struct tg_error err;
    account_enter(task->account);
    int status = fchdir(workspace->fd) < 0 ? tg_fail_errno(&err, "cannot enter its folder") : 0;
    account_leave(task->account);
    for (size_t i = 0; status == 0 && i < count; i++)
        status = collect_pattern(workspace, task, task_expand(task, patterns[i]), &err);
    if (chdir("/") < 0)
        tg_log_warning("cannot leave a job's folder: %s", strerror(errno));

    if (status < 0 && task->end.outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED)
        task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "staging_failed",
                  "cannot collect its files: %s", err.message);
    else if (status < 0)
        spool_notice(task->spool, "cannot collect its files: %s", err.message);
}

void workspace_collect(struct workspace *workspace, struct task *task)
{
    if (task->spec->n_collect > 0)
        collect(workspace, task, task->spec->collect, task->spec->n_collect);
}

void workspace_collect_all(struct workspace *workspace, struct task *task)
{
    ProtobufCBinaryData everything = bytes_of(".");
    collect(workspace, task, &everything, 1);
}

void workspace_close(struct workspace *workspace, const struct task *task)
{
    struct tg_error err;
    if (workspace->fd >= 0)
        close(workspace->fd);
    if (!workspace->scratch)
        return;
    account_enter(task->account);
    int status = tg_remove_tree(workspace->scratch, &err);
    account_leave(task->account);
    if (status < 0)
        tg_log_warning("%s", err.message);
}
