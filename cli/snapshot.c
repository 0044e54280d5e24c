#include "cli/snapshot.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <uthash.h>

#include "cli/ignore.h"
#include "cli/target.h"
#include "common/fs.h"
#include "common/log.h"
#include "proto/limits.h"
#include "proto/tasks.h"

/* In uthash's tables, which iterate in the order of insertion. */
struct entry {
    const char *name;   /* the key */
    const char *source; /* NULL for a file that the upload had before */
    bool is_folder;
    dev_t device;
    ino_t inode;
    UT_hash_handle hh;
};

struct snapshot {
    struct tg_arena *arena;
    struct entry *entries; /* files and empty folders, by their names in the job's folder */
    struct entry *walked;  /* the paths that were named */
    size_t found;          /* entries, repeats included */
};

static struct entry *find(struct entry *table, const char *name, size_t length)
{
    struct entry *entry;
    HASH_FIND(hh, table, name, length, entry);
    return entry;
}

static struct entry *insert(struct snapshot *snapshot, struct entry **table, const char *name)
{
    struct entry *entry = tg_arena_calloc(snapshot->arena, 1, sizeof *entry);
    entry->name = tg_arena_strdup(snapshot->arena, name);
    HASH_ADD_KEYPTR(hh, *table, entry->name, strlen(entry->name), entry);
    return entry;
}

static int refuse_clash(const struct entry *entry, const char *other, struct tg_error *err)
{
    return tg_fail(err, EINVAL, "%s and %s both need the name %s in the job's folder; rename one",
                   entry->source ? entry->source : "the model", other, entry->name);
}

static int add(struct snapshot *snapshot, const char *name, const char *source,
               const struct stat *info, struct tg_error *err)
{
    snapshot->found++;
    struct entry *entry = find(snapshot->entries, name, strlen(name));
    if (entry) {
        bool same = entry->device == info->st_dev && entry->inode == info->st_ino;
        bool both_folders = entry->is_folder && S_ISDIR(info->st_mode);
        return same || both_folders ? 0 : refuse_clash(entry, source, err);
    }
    if (HASH_COUNT(snapshot->entries) == MAX_MANIFEST_FILES)
        return tg_fail(err, EINVAL, "a job may carry at most %d files; leave some out with %s",
                       MAX_MANIFEST_FILES, IGNORE_FILE_NAME);
    entry = insert(snapshot, &snapshot->entries, name);
    entry->source = tg_arena_strdup(snapshot->arena, source);
    entry->is_folder = S_ISDIR(info->st_mode);
    entry->device = info->st_dev;
    entry->inode = info->st_ino;
    return 0;
}

/* Without "." parts and repeated slashes; "" is the job's folder itself. */
static char *tidy(const char *path)
{
    struct tg_buffer name = {0};
    while (*path) {
        int length = (int)strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.'))
            tg_buffer_printf(&name, "%s%.*s", name.size ? "/" : "", length, path);
        path += length + (path[length] == '/');
    }
    return tg_buffer_take(&name);
}

static char *name_in_job(const char *path)
{
    char *tidied = tidy(path);
    if (tg_path_stays_inside(path))
        return tidied;
    char *real = strcmp(basename(tidied), "..") == 0 ? realpath(path, NULL) : NULL;
    char *name = tg_strdup(basename(real ? real : tidied));
    free(real);
    free(tidied);
    return name;
}

/* One named path and what is below it. */
struct walk {
    struct snapshot *snapshot;
    FTS *tree;
    struct ignore_list ignored;
};

/* What a folder's FTSENT keeps between the visits before and after its contents. */
struct folder {
    const char *name;
    size_t earlier_rules;
    size_t earlier_found;
};

static int enter_folder(struct walk *walk, FTSENT *item, const char *name, struct tg_error *err)
{
    struct snapshot *snapshot = walk->snapshot;
    struct folder folder = {tg_arena_strdup(snapshot->arena, name), walk->ignored.rules.count,
                            snapshot->found};
    item->fts_pointer = tg_arena_memdup(snapshot->arena, &folder, sizeof folder);
    return ignore_add_folder(&walk->ignored, name, item->fts_path, err);
}

static int leave_folder(struct walk *walk, const FTSENT *item, struct tg_error *err)
{
    const struct folder *folder = item->fts_pointer;
    if (!folder) /* It was ignored. */
        return 0;
    walk->ignored.rules.count = folder->earlier_rules;
    if (walk->snapshot->found > folder->earlier_found || !*folder->name)
        return 0;
    return add(walk->snapshot, folder->name, item->fts_path, item->fts_statp, err);
}

static int visit(struct walk *walk, FTSENT *item, const char *name, struct tg_error *err)
{
    struct stat info;
    bool exists = stat(item->fts_path, &info) == 0;
    if (item->fts_level > 0 &&
        ignore_matches(&walk->ignored, name, exists && S_ISDIR(info.st_mode)))
        return fts_set(walk->tree, item, FTS_SKIP);

    if (item->fts_errno != 0)
        return tg_fail(err, EINVAL, "cannot read %s: %s", item->fts_path,
                       strerror(item->fts_errno));
    if (item->fts_info == FTS_D)
        return enter_folder(walk, item, name, err);
    if (exists && S_ISREG(info.st_mode))
        return add(walk->snapshot, name, item->fts_path, &info, err);

    const char *kind = "neither a file nor a folder";
    if (!exists || S_ISDIR(info.st_mode))
        kind = exists ? "a link to a folder; name it with its own --input" : "a link to nothing";
    if (item->fts_level == 0)
        return tg_fail(err, EINVAL, "%s is %s", item->fts_path, kind);
    tg_complain("left out %s, which is %s", item->fts_path, kind);
    return 0;
}

static int visit_all(struct walk *walk, const char *root_name, struct tg_error *err)
{
    int status = 0;
    for (FTSENT *item; status == 0 && (item = fts_read(walk->tree));) {
        if (item->fts_info == FTS_DP) {
            status = leave_folder(walk, item, err);
        } else if (item->fts_level == 0) {
            status = visit(walk, item, root_name, err);
        } else {
            const char *above = ((const struct folder *)item->fts_parent->fts_pointer)->name;
            char *name = tg_format("%s%s%s", above, *above ? "/" : "", item->fts_name);
            status = visit(walk, item, name, err);
            free(name);
        }
    }
    return status;
}

/* For the folders from the current one down to, but not including, `name`. */
static int add_rules_above(struct ignore_list *ignored, const char *name, struct tg_error *err)
{
    int status = *name ? ignore_add_folder(ignored, "", ".", err) : 0;
    for (const char *slash = name; status == 0 && (slash = strchr(slash, '/')); slash++) {
        char *folder = tg_memdup(name, (size_t)(slash - name));
        status = ignore_add_folder(ignored, folder, folder, err);
        free(folder);
    }
    return status;
}

static int compare_items(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int walk_path(struct snapshot *snapshot, const char *path, struct tg_error *err)
{
    struct stat info;
    if (stat(path, &info) < 0)
        return tg_fail_errno(err, "cannot read %s", path);
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_items);
    if (!tree)
        return tg_fail_errno(err, "cannot read %s", path);

    struct walk walk = {.snapshot = snapshot, .tree = tree};
    char *name = name_in_job(path);
    int status = 0;
    if (S_ISDIR(info.st_mode) && tg_path_stays_inside(path))
        status = add_rules_above(&walk.ignored, name, err);
    if (status == 0)
        status = visit_all(&walk, name, err);
    free(name);
    ignore_fini(&walk.ignored);
    fts_close(tree);
    return status;
}

static int walk_for_each_task(struct snapshot *snapshot, const Triga__JobSpec *spec,
                              const char *pattern, struct tg_error *err)
{
    uint32_t count = strchr(pattern, '{') ? target_job_size(spec) : 1;
    int status = 0;
    for (uint32_t task = 0; status == 0 && task < count; task++) {
        struct tg_arena scratch = {0};
        const char *path = tasks_expand(spec, task, pattern, &scratch);
        if (!find(snapshot->walked, path, strlen(path))) {
            insert(snapshot, &snapshot->walked, path);
            status = walk_path(snapshot, path, err);
        }
        tg_arena_fini(&scratch);
    }
    return status;
}

static int check_parents(const struct snapshot *snapshot, const struct entry *entry,
                         struct tg_error *err)
{
    for (const char *slash = entry->name; (slash = strchr(slash, '/')); slash++) {
        const struct entry *parent =
            find(snapshot->entries, entry->name, (size_t)(slash - entry->name));
        if (parent && !parent->is_folder)
            return refuse_clash(parent, entry->source, err);
    }
    return 0;
}

/* Reading comes last, so that a mistake in any path is reported at once. */
static int read_entries(const struct snapshot *snapshot, struct upload *upload,
                        struct tg_error *err)
{
    for (const struct entry *entry = snapshot->entries; entry; entry = entry->hh.next) {
        if (check_parents(snapshot, entry, err) < 0)
            return -1;
        if (entry->is_folder)
            upload_add_empty_folder(upload, entry->name);
        else if (entry->source && !upload_add_file(upload, entry->source, entry->name, err))
            return -1;
    }
    return 0;
}

int snapshot_take(struct upload *upload, const Triga__JobSpec *spec, const char *const *paths,
                  size_t count, struct tg_error *err)
{
    struct snapshot snapshot = {.arena = &upload->cli->arena};
    for (size_t i = 0; i < upload->manifest.n_files; i++)
        insert(&snapshot, &snapshot.entries, bytes_text(upload->manifest.files[i]->path));

    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = walk_for_each_task(&snapshot, spec, paths[i], err);
    if (status == 0)
        status = read_entries(&snapshot, upload, err);
    HASH_CLEAR(hh, snapshot.entries);
    HASH_CLEAR(hh, snapshot.walked);
    if (status < 0) {
        tg_error_prefix(err, "--input");
        err->code = EINVAL;
    }
    return status;
}
