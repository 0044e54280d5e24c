#include "common/fts32.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>

#include "common/array.h"
#include "common/text.h"

/* The entries that are alive are the current one, its ancestors, and the later siblings of each. */
struct walk {
    int options;
    tg_fts_order *order;
    dev_t device;
    FTSENT *current;  /* at first, the root's stand-in parent */
    FTSENT *children; /* of the current entry, once they are listed */
};

/* Takes over the path. */
static FTSENT *new_entry(FTSENT *parent, const char *name, char *path)
{
    size_t length = strlen(name);
    char *block = tg_calloc(1, sizeof(FTSENT) + length);
    memcpy(block + offsetof(FTSENT, fts_name), name, length + 1);
    FTSENT *entry = (FTSENT *)block;
    entry->fts_namelen = (unsigned short)length;
    entry->fts_path = entry->fts_accpath = path;
    entry->fts_pathlen = (unsigned short)strlen(path);
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent ? parent->fts_level + 1 : FTS_ROOTPARENTLEVEL);
    entry->fts_statp = TG_NEW(struct stat);
    return entry;
}

/* Returns its next sibling. */
static FTSENT *free_entry(FTSENT *entry)
{
    FTSENT *next = entry->fts_link;
    free(entry->fts_path);
    free(entry->fts_statp);
    free(entry);
    return next;
}

static void free_siblings(FTSENT *first)
{
    while (first)
        first = free_entry(first);
}

static bool closes_cycle(const FTSENT *entry)
{
    for (const FTSENT *above = entry->fts_parent; above->fts_parent; above = above->fts_parent)
        if (above->fts_statp->st_ino == entry->fts_statp->st_ino &&
            above->fts_statp->st_dev == entry->fts_statp->st_dev)
            return true;
    return false;
}

static unsigned short classify(FTSENT *entry, bool follow)
{
    struct stat *info = entry->fts_statp;
    if ((follow ? stat : lstat)(entry->fts_path, info) < 0) {
        int code = errno;
        if (follow && lstat(entry->fts_path, info) == 0)
            return FTS_SLNONE;
        entry->fts_errno = code;
        return FTS_NS;
    }
    if (S_ISDIR(info->st_mode))
        return closes_cycle(entry) ? FTS_DC : FTS_D;
    if (S_ISLNK(info->st_mode))
        return FTS_SL;
    return S_ISREG(info->st_mode) ? FTS_F : FTS_DEFAULT;
}

static FTSENT *new_child(const struct walk *walk, const char *name)
{
    const char *folder = walk->current->fts_path;
    const char *slash = tg_text_ends_with(folder, "/") ? "" : "/";
    FTSENT *child = new_entry(walk->current, name, tg_format("%s%s%s", folder, slash, name));
    child->fts_info = classify(child, walk->options & FTS_LOGICAL);
    return child;
}

static int compare(const void *left, const void *right, void *context)
{
    const struct walk *walk = context;
    return walk->order((const FTSENT **)left, (const FTSENT **)right);
}

/* Sets errno on failure. */
static int list_children(struct walk *walk)
{
    if (walk->children)
        return 0;
    struct dirent **names;
    int count = scandir(walk->current->fts_path, &names, NULL, NULL);
    if (count < 0)
        return -1;
    TG_ARRAY(void *) children = {0};
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i]->d_name, ".") != 0 && strcmp(names[i]->d_name, "..") != 0)
            TG_PUSH(&children, new_child(walk, names[i]->d_name));
        free(names[i]);
    }
    free(names);
    if (walk->order && children.count > 1)
        qsort_r(children.items, children.count, sizeof *children.items, compare, walk);
    while (children.count > 0) {
        FTSENT *child = children.items[--children.count];
        child->fts_link = walk->children;
        walk->children = child;
    }
    TG_ARRAY_FREE(&children);
    return 0;
}

/* Moves to the folder's first child, or else stays on the folder for its last visit. */
static void descend(struct walk *walk)
{
    FTSENT *folder = walk->current;
    bool is_foreign = walk->options & FTS_XDEV && folder->fts_statp->st_dev != walk->device;
    if (folder->fts_instr == FTS_SKIP || is_foreign) {
        free_siblings(walk->children);
        folder->fts_info = FTS_DP;
    } else if (list_children(walk) < 0) {
        folder->fts_errno = errno;
        folder->fts_info = FTS_DNR;
    } else if (walk->children) {
        walk->current = walk->children;
    } else {
        folder->fts_info = FTS_DP;
    }
    walk->children = NULL;
}

static void move_on(struct walk *walk)
{
    FTSENT *parent = walk->current->fts_parent;
    walk->current = free_entry(walk->current);
    if (!walk->current) {
        walk->current = parent;
        parent->fts_info = FTS_DP;
    }
}

FTS *tg_fts_open(char *const *roots, int options, tg_fts_order *order)
{
    assert(roots[0] && !roots[1]);
    FTSENT *top = new_entry(NULL, "", tg_strdup(""));
    const char *slash = strrchr(roots[0], '/');
    FTSENT *root = new_entry(top, slash ? slash + 1 : roots[0], tg_strdup(roots[0]));
    root->fts_info = classify(root, options & (FTS_LOGICAL | FTS_COMFOLLOW));
    struct walk *walk = TG_NEW(struct walk);
    *walk = (struct walk){options, order, root->fts_statp->st_dev, top, root};
    return (FTS *)walk;
}

FTSENT *tg_fts_read(FTS *handle)
{
    struct walk *walk = (struct walk *)handle;
    FTSENT *entry = walk->current;
    if (!entry->fts_parent && walk->children) {
        walk->current = walk->children;
        walk->children = NULL;
    } else if (entry->fts_info == FTS_D) {
        descend(walk);
    } else if (entry->fts_parent) {
        move_on(walk);
    }
    errno = 0;
    return walk->current->fts_parent ? walk->current : NULL;
}

FTSENT *tg_fts_children(FTS *handle, int options)
{
    struct walk *walk = (struct walk *)handle;
    (void)options;
    errno = 0;
    if (walk->current->fts_info == FTS_D)
        list_children(walk);
    return walk->children;
}

int tg_fts_set(FTS *handle, FTSENT *entry, int instruction)
{
    (void)handle;
    assert(instruction == FTS_SKIP);
    entry->fts_instr = (unsigned short)instruction;
    return 0;
}

int tg_fts_close(FTS *handle)
{
    struct walk *walk = (struct walk *)handle;
    free_siblings(walk->children);
    for (FTSENT *entry = walk->current, *parent; entry; entry = parent) {
        parent = entry->fts_parent;
        free_siblings(entry);
    }
    free(walk);
    return 0;
}

#if __SIZEOF_POINTER__ == 4
#define STAND_IN_FOR(name) __typeof__(name) name __attribute__((alias("tg_" #name)))
STAND_IN_FOR(fts_open);
STAND_IN_FOR(fts_read);
STAND_IN_FOR(fts_children);
STAND_IN_FOR(fts_set);
STAND_IN_FOR(fts_close);
#endif
