#include "cli/checkup.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/helper.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/folder.h"
#include "proto/limits.h"

/* A host may lack a role, but not a part of one that it has. */
static const struct program {
    const char *name;
    const char *comes_with;
} programs[] = {
    {"trigad", NULL},
    {"triga-agent", NULL},
    {"triga-shepherd", "triga-agent"},
    {"triga-worker", "triga-agent"},
};

static const char reinstall[] = "install all of triga's programs from one release";

static void check_version(struct checkup *checkup, const char *name)
{
    struct tg_error err;
    struct tg_buffer said = {0};
    char *path = tg_sibling_program(name);
    if (helper_run((char *[]){path, "--version", NULL}, &said, &err) < 0)
        checkup_note(checkup, "programs", FINDING_PROBLEM, reinstall, "%s does not run: %s", name,
                     err.message);
    else if (!tg_text_ends_with(tg_buffer_text(&said), " " TRIGA_VERSION "\n"))
        checkup_note(checkup, "programs", FINDING_PROBLEM, reinstall,
                     "%s says '%.*s', but triga is " TRIGA_VERSION, path,
                     (int)strcspn(tg_buffer_text(&said), "\n"), tg_buffer_text(&said));
    else
        checkup_note(checkup, "programs", FINDING_OK, NULL, "%s " TRIGA_VERSION, name);
    tg_buffer_fini(&said);
    free(path);
}

void checkup_programs(struct checkup *checkup)
{
    for (const struct program *at = programs; at < programs + TG_COUNT(programs); at++) {
        if (helper_is_installed(at->name))
            check_version(checkup, at->name);
        else if (at->comes_with && helper_is_installed(at->comes_with))
            checkup_note(checkup, "programs", FINDING_PROBLEM, reinstall,
                         "%s is missing, and %s needs it", at->name, at->comes_with);
        else if (!at->comes_with)
            checkup_note(checkup, "programs", FINDING_SKIPPED, NULL, "%s is not installed here",
                         at->name);
    }
}

static const struct entry {
    const char *name;
    mode_t forbidden;
    const char *chmod;
} entries[] = {
    {".", 0022, "go-w"},          {"triga.db", 0077, "600"}, {"triga.db-wal", 0077, "600"},
    {"metrics.db", 0022, "go-w"}, {"files", 0077, "700"},    {"logs", 0077, "700"},
};

static void check_entry(struct checkup *checkup, const char *folder, uid_t owner,
                        const struct entry *entry)
{
    struct tg_arena *arena = &checkup->cli->arena;
    const char *path = tg_arena_format(arena, "%s/%s", folder, entry->name);
    struct stat info;
    if (stat(path, &info) < 0)
        return;
    if (info.st_uid != owner)
        checkup_note(checkup, "permissions", FINDING_PROBLEM,
                     tg_arena_format(arena, "chown -R %u %s", owner, path),
                     "%s belongs to uid %u, but the folder to %u", path, info.st_uid, owner);
    if (info.st_mode & entry->forbidden)
        checkup_note(checkup, "permissions", FINDING_PROBLEM,
                     tg_arena_format(arena, "chmod %s %s", entry->chmod, path),
                     "%s has mode %03o, which lets other accounts in", path,
                     info.st_mode & ACCESSPERMS);
}

static void check_permissions(struct checkup *checkup, const char *folder, uid_t owner)
{
    size_t before = checkup->counts[FINDING_PROBLEM];
    for (size_t i = 0; i < TG_COUNT(entries); i++)
        check_entry(checkup, folder, owner, &entries[i]);
    if (checkup->counts[FINDING_PROBLEM] == before)
        checkup_note(checkup, "permissions", FINDING_OK, NULL, "private where they should be");
}

static void check_database(struct checkup *checkup, const char *folder)
{
    const char *path = tg_arena_format(&checkup->cli->arena, "%s/triga.db", folder);
    if (access(path, R_OK) < 0 || !helper_is_installed("trigad")) {
        checkup_note(checkup, "database", FINDING_SKIPPED, NULL, "%s",
                     errno == EACCES ? "only root and the daemon's account can check it"
                                     : "there is none yet, or no trigad to read it");
        return;
    }
    struct tg_error err;
    json_t *answer = helper_ask_sibling("trigad", (const char *[]){"examine", folder, NULL}, &err);
    if (answer)
        checkup_note(checkup, "database", FINDING_OK, NULL, "%s is sound", path);
    else
        checkup_note(checkup, "database", FINDING_PROBLEM,
                     err.code == EINVAL ? NULL : "stop the daemon, and `triga restore` a backup",
                     "%s", err.message);
    json_decref(answer);
}

void checkup_folder(struct checkup *checkup, const char *folder, bool daemon_is_up)
{
    struct stat info;
    struct statvfs disk;
    if (stat(folder, &info) < 0 || statvfs(folder, &disk) < 0) {
        checkup_note(checkup, "folder", errno == EACCES ? FINDING_SKIPPED : FINDING_WARNING,
                     errno == ENOENT ? "`triga up` creates it" : NULL, "%s: %s", folder,
                     strerror(errno));
        return;
    }
    if (folder_is_on_network(folder))
        checkup_note(checkup, "folder", FINDING_PROBLEM, "set TRIGA_DIR or --dir to a local disk",
                     "%s is on a network file system, where SQLite is not safe", folder);
    else if (disk.f_flag & ST_RDONLY)
        checkup_note(checkup, "folder", FINDING_PROBLEM, "repair or remount the file system",
                     "%s is read-only", folder);
    else
        checkup_note(checkup, "folder", FINDING_OK, NULL, "%s", folder);
    check_permissions(checkup, folder, info.st_uid);
    if (!daemon_is_up)
        checkup_disk(checkup, (uint64_t)disk.f_bavail * disk.f_frsize, DEFAULT_RESERVE_BYTES);
    check_database(checkup, folder);
}
