#include "cli/download.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "cli/progress.h"
#include "cli/remote.h"
#include "common/array.h"
#include "common/digest.h"
#include "common/fs.h"
#include "common/log.h"
#include "proto/limits.h"
#include "proto/pack.h"
#include "proto/status.h"
#include "proto/tasks.h"
#include "proto/transfer.h"

/* Times of day lose this much as doubles. */
static const double rounding_s = 1e-5;

struct fetcher {
    struct download *download;
    struct cli *cli;
    const Triga__JobSpec *spec;
    const Triga__JobStatus *status;
    bool folder_per_task;

    /* Files wait here, so that small ones travel many to a message. */
    TG_ARRAY(struct transfer_item) items;
    TG_ARRAY(bool) executable;
    struct tg_arena arena;
    struct unpacker unpacker;
};

const char *download_default_folder(const Triga__JobSpec *spec, uint64_t job,
                                    struct tg_arena *arena)
{
    if (spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
        return ".";
    return tg_arena_format(arena, "%s-%" PRIu64, status_kind_name(spec->kind), job);
}

static bool tells_tasks_apart(const char *folder, const Triga__JobSpec *spec,
                              struct tg_arena *arena)
{
    bool has_index = strstr(folder, "{index}") != NULL;
    if (spec->n_array == 0 && has_index) /* Then it is the task's number. */
        return true;
    for (size_t i = 0; i < spec->n_sweeps; i++)
        if (!strstr(folder, tg_arena_format(arena, "{%s}", spec->sweeps[i]->name)))
            return false;
    return spec->n_array == 0 || has_index;
}

/* A file is dated by its job's end, or until then by its start, so that a later job's result may
 * replace it. */
static int finish_file(const char *path, bool executable, const Triga__JobStatus *status,
                       struct tg_error *err)
{
    double date = isfinite(status->ended_at) ? status->ended_at : status->started_at;
    if (isfinite(date)) {
        time_t seconds = (time_t)date;
        struct timespec dated = {seconds, (long)((date - (double)seconds) * 1e9)};
        utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, dated}, 0);
    }
    struct stat info;
    if (executable &&
        (stat(path, &info) < 0 || chmod(path, info.st_mode | (info.st_mode & 0444) >> 2) < 0))
        return tg_fail_errno(err, "cannot make %s executable", path);
    return 0;
}

static int flush(struct fetcher *fetcher, struct tg_error *err)
{
    struct progress_of_transfer shown = {"fetching", 0};
    TG_FOREACH (item, &fetcher->items)
        shown.total_bytes += item->size_bytes;
    struct transfer_progress progress = {progress_report_transfer, &shown};
    int status = transfer_get(fetcher->cli->client, fetcher->items.items, fetcher->items.count,
                              &progress, err);
    progress_clear();
    for (size_t i = 0; status == 0 && i < fetcher->items.count; i++) {
        status = finish_file(fetcher->items.items[i].path, fetcher->executable.items[i],
                             fetcher->status, err);
        fetcher->download->written++;
    }
    TG_ARRAY_FREE(&fetcher->items);
    TG_ARRAY_FREE(&fetcher->executable);
    return status;
}

/* `unpacked` is the contents of a file that is in a pack, and otherwise NULL. */
static bool is_identical(const char *path, const Triga__File *file, const void *unpacked)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return false;
    if (file->type == TRIGA__FILE__TYPE__FOLDER)
        return S_ISDIR(info.st_mode);

    struct tg_error unused;
    struct tg_digest digest;
    uint64_t size_bytes;
    return S_ISREG(info.st_mode) && (uint64_t)info.st_size == file->size_bytes &&
           tg_digest_file(path, &digest, &size_bytes, &unused) == 0 &&
           strcmp(digest.hex,
                  unpacked ? tg_digest_of(unpacked, (size_t)size_bytes).hex : file->digest) == 0;
}

static bool is_newer(const char *path, const Triga__JobStatus *status)
{
    struct stat info;
    double since = isfinite(status->started_at) ? status->started_at : status->submitted_at;
    return lstat(path, &info) == 0 &&
           (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9 > since + rounding_s;
}

/* Looks at the folders of `path` after its first `trusted` bytes, which the user chose. */
static int refuse_links(char *path, size_t trusted, struct tg_error *err)
{
    for (char *slash = path + trusted + 1; (slash = strchr(slash, '/')); slash++) {
        struct stat info;
        *slash = '\0';
        if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
            return tg_fail(err, EPERM,
                           "%s is a link, and results are not written through one; fetch them "
                           "with another --out",
                           path);
        *slash = '/';
    }
    return 0;
}

static int write_unpacked(struct fetcher *fetcher, const char *path, const Triga__File *file,
                          const void *unpacked, struct tg_error *err)
{
    if (tg_replace_file(path, unpacked, (size_t)file->size_bytes, 0666, err) < 0)
        return -1;
    fetcher->download->written++;
    return finish_file(path, file->executable, fetcher->status, err);
}

static int want_file(struct fetcher *fetcher, uint32_t task, const Triga__File *file,
                     struct tg_error *err)
{
    struct tg_arena *arena = &fetcher->arena;
    const char *name = bytes_text(file->path);
    if (!tg_path_stays_inside(name))
        return tg_fail(err, EPERM, "the result '%s' would land outside its folder", name);
    if (fetcher->folder_per_task)
        name = tg_arena_format(arena, "%" PRId64 "/%s", tasks_label(fetcher->spec, task), name);
    const char *folder = tasks_expand(fetcher->spec, task, fetcher->download->folder, arena);
    char *path = tg_arena_format(arena, "%s/%s", folder, name);

    const void *unpacked = NULL;
    if (file->pack_bytes > 0 &&
        !(unpacked = unpacker_read(&fetcher->unpacker, fetcher->cli->client, file, err)))
        return -1;
    bool is_folder = file->type == TRIGA__FILE__TYPE__FOLDER;
    if (is_identical(path, file, unpacked)) {
        fetcher->download->identical += !is_folder;
        return 0;
    }
    if (refuse_links(path, strlen(folder), err) < 0)
        return -1;
    if (is_folder)
        return tg_make_folders(path, 0777, err);
    if (!fetcher->download->force && is_newer(path, fetcher->status)) {
        tg_complain("kept %s, which is newer than the job's; 'triga fetch %" PRIu64
                    " --force' replaces it",
                    path, fetcher->status->id);
        fetcher->download->kept++;
        return 0;
    }
    if (tg_make_parent_folders(path, 0777, err) < 0)
        return -1;
    if (unpacked)
        return write_unpacked(fetcher, path, file, unpacked, err);
    const char *digest = tg_arena_strdup(arena, file->digest);
    TG_PUSH(&fetcher->items, (struct transfer_item){path, digest, file->size_bytes, NULL});
    TG_PUSH(&fetcher->executable, file->executable);
    return 0;
}

static int want_outputs(void *context, const Triga__ResultList__Result *result,
                        struct tg_error *err)
{
    struct fetcher *fetcher = context;
    for (size_t i = 0; result->end && i < result->end->n_outputs; i++)
        if (want_file(fetcher, result->task, result->end->outputs[i], err) < 0)
            return -1;
    if (fetcher->items.count >= MAX_CHUNKS && flush(fetcher, err) < 0)
        return -1;
    if (fetcher->items.count == 0)
        tg_arena_fini(&fetcher->arena);
    return 0;
}

int download_tasks(struct download *download, struct cli *cli, struct task_span tasks,
                   const Triga__JobSpec *spec, const Triga__JobStatus *status, struct tg_error *err)
{
    if (!download->folder)
        download->folder = spec->out.len > 0
                               ? bytes_text(spec->out)
                               : download_default_folder(spec, status->id, &cli->arena);
    if (spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND && spec->n_collect == 0)
        return 0;

    struct fetcher fetcher = {.download = download, .cli = cli, .spec = spec, .status = status};
    fetcher.folder_per_task = spec->kind != TRIGA__JOB_SPEC__KIND__INFER &&
                              !target_has_one_result(spec) && target_job_size(spec) > 1 &&
                              !tells_tasks_apart(download->folder, spec, &cli->arena);
    int outcome = remote_each_result(cli, status->id, tasks, want_outputs, &fetcher, err);
    if (outcome == 0)
        outcome = flush(&fetcher, err);
    TG_ARRAY_FREE(&fetcher.items);
    TG_ARRAY_FREE(&fetcher.executable);
    tg_arena_fini(&fetcher.arena);
    unpacker_fini(&fetcher.unpacker);
    return outcome;
}

int download_job(struct download *download, struct cli *cli, Triga__Target target,
                 const Triga__JobSpec *spec, const Triga__JobStatus *status, struct tg_error *err)
{
    return download_tasks(download, cli, target_tasks(target, spec), spec, status, err);
}
