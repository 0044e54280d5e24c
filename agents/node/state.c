#include "agents/node/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "agents/node/account.h"
#include "agents/node/layout.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/pidfile.h"
#include "common/text.h"
#include "common/units.h"
#include "proto/message.h"

static const char *const folders[] = {"shepherds", "journals", "logs", "progress",
                                      "work",      "outputs",  "cache"};

uint64_t state_random(void)
{
    uint64_t value;
    if (uv_random(NULL, NULL, &value, sizeof value, 0, NULL) < 0)
        abort();
    return value;
}

/* NULL if it cannot be read. */
static char *read_line(const char *path, struct tg_arena *arena, struct tg_error *err)
{
    struct tg_buffer text = {0};
    char *line = NULL;
    if (tg_read_file(path, TG_KIB, &text, err) == 0)
        line = tg_arena_memdup(arena, text.data, strcspn(text.data, "\n"));
    tg_buffer_fini(&text);
    return line;
}

static int begin_epoch(struct state *state, const char *path, const char *boot,
                       struct tg_arena *arena, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(folders); i++) {
        const char *folder = tg_arena_format(arena, "%s/%s", state->root, folders[i]);
        bool is_swept_later = strcmp(folders[i], "work") == 0; /* with its owners' rights */
        if (!is_swept_later && tg_remove_tree(folder, err) < 0)
            return -1;
    }
    if (tg_remove_tree(layout_gpu_numbers(state->root, arena), err) < 0)
        return -1;
    state->epoch = tg_format("%s-%016" PRIx64, boot, state_random());
    if (tg_make_folders(state->root, 0700, err) < 0 ||
        tg_replace_file(path, state->epoch, strlen(state->epoch), 0600, err) < 0)
        return -1;
    return tg_sync_path(state->root, err); /* The file says that the folder is ours. */
}

/* An epoch is the id of the boot, then a random number. */
static int settle_epoch(struct state *state, const char *path, struct tg_arena *arena,
                        struct tg_error *err)
{
    const char *boot = read_line("/proc/sys/kernel/random/boot_id", arena, err);
    if (!boot)
        return -1;
    const char *stored = read_line(path, arena, err);
    if (!stored && err->code != ENOENT)
        return -1;
    if (!stored && state_list(state->root, ".", arena)[0])
        return tg_fail(err, EEXIST, "%s holds files that are not an agent's; choose another --dir",
                       state->root);
    if (!stored || !tg_text_starts_with(stored, boot))
        return begin_epoch(state, path, boot, arena, err);
    state->epoch = tg_strdup(stored);
    return 0;
}

/* 0 if none is stated, as after a power cut. */
static long stored_version(const char *path, struct tg_arena *arena)
{
    struct tg_error absent;
    const char *text = read_line(path, arena, &absent);
    return text ? strtol(text, NULL, 10) : 0;
}

static int settle(struct state *state, const char *epoch_path, struct tg_arena *arena,
                  struct tg_error *err)
{
    const char *path = tg_arena_format(arena, "%s/version", state->root);
    long version = stored_version(path, arena);
    if (version > LAYOUT_VERSION)
        return tg_fail(err, EPROTO,
                       "%s is from a newer version of triga; install that one, or delete the "
                       "folder, which ends the node's jobs",
                       state->root);
    if (settle_epoch(state, epoch_path, arena, err) < 0)
        return -1;
    const char *text = tg_arena_format(arena, "%d\n", LAYOUT_VERSION);
    return version == LAYOUT_VERSION ? 0 : tg_replace_file(path, text, strlen(text), 0600, err);
}

static int prepare(struct state *state, const char *folder, struct tg_arena *arena,
                   struct tg_error *err)
{
    if (tg_make_folders(folder, 0700, err) < 0 ||
        tg_pidfile_claim(tg_arena_format(arena, "%s/triga-agent.pid", folder), err) < 0)
        return -1;
    char *absolute = realpath(folder, NULL);
    if (!absolute)
        return tg_fail_errno(err, "cannot find %s", folder);
    state->root = tg_format("%s/node", absolute);
    free(absolute);

    const char *epoch_path = tg_arena_format(arena, "%s/epoch", state->root);
    if (settle(state, epoch_path, arena, err) < 0)
        return -1;
    for (size_t i = 0; i < TG_COUNT(folders); i++) {
        const char *path = tg_arena_format(arena, "%s/%s", state->root, folders[i]);
        if (tg_make_folders(path, 0700, err) < 0)
            return -1;
    }
    state->epoch_fd = open(epoch_path, O_RDONLY | O_CLOEXEC);
    return state->epoch_fd < 0 ? tg_fail_errno(err, "cannot open %s", epoch_path) : 0;
}

int state_init(struct state *state, const char *folder, struct tg_error *err)
{
    struct tg_arena arena = {0};
    int status = prepare(state, folder, &arena, err);
    tg_arena_fini(&arena);
    return status;
}

static int open_passage(const char *path, struct tg_error *err)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return tg_fail_errno(err, "cannot find %s", path);
    if (info.st_uid != 0 || info.st_mode & (S_IWGRP | S_IWOTH))
        return tg_fail(err, EPERM,
                       "%s must belong to root, and nobody else may write to it; change that, or "
                       "choose another --dir",
                       path);
    if (chmod(path, (info.st_mode & ALLPERMS) | S_IXGRP | S_IXOTH) < 0)
        return tg_fail_errno(err, "cannot change the mode of %s", path);
    return 0;
}

int state_admit_accounts(const struct state *state, struct tg_error *err)
{
    static const char *const way[] = {"/..", "", "/work", "/progress"};
    int status = 0;
    for (size_t i = 0; status == 0 && i < TG_COUNT(way); i++) {
        char *path = tg_format("%s%s", state->root, way[i]);
        status = open_passage(path, err);
        free(path);
    }
    return status;
}

bool state_is_deleted(const struct state *state)
{
    struct stat info;
    return fstat(state->epoch_fd, &info) == 0 && info.st_nlink == 0;
}

char **state_list(const char *root, const char *folder, struct tg_arena *arena)
{
    struct {
        char **names;
        size_t n_names;
    } list = {0};
    DIR *entries = opendir(tg_arena_format(arena, "%s/%s", root, folder));
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            MESSAGE_ADD(arena, &list, names, tg_arena_strdup(arena, entry->d_name));
    if (entries)
        closedir(entries);
    MESSAGE_ADD(arena, &list, names, NULL);
    return list.names;
}

static void sweep_folder(const char *root, const char *folder)
{
    struct tg_arena arena = {0};
    struct tg_error err;
    for (char **name = state_list(root, folder, &arena); *name; name++) {
        struct attempt_paths paths = layout_attempt(root, *name, &arena);
        const char *path = tg_arena_format(&arena, "%s/%s/%s", root, folder, *name);
        if (access(paths.journal, F_OK) < 0 && account_remove_folder(path, &err) < 0)
            tg_log_warning("%s", err.message);
    }
    tg_arena_fini(&arena);
}

void state_sweep(const char *root)
{
    sweep_folder(root, "logs");
    sweep_folder(root, "work");
    sweep_folder(root, "outputs");
}
