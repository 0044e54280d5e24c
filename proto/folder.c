#include "proto/folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/rng.h"
#include "proto/message.h"

/* File systems whose inode numbers come from the server, by the magic number of statfs(). */
static const struct {
    uint32_t magic;
    const char *name;
} network_types[] = {
    {0x00006969, "nfs"},    {0xff534d42, "smb"},  {0xfe534d42, "smb"},
    {0x0bd00bd0, "lustre"}, {0x47504653, "gpfs"}, {0x19830326, "beegfs"},
    {0x00c36400, "ceph"},   {0x5346414f, "afs"},  {0xaad7aaea, "panfs"},
};

/* Scrambled, because machine-id(5) asks that the id itself stay on the machine. */
static uint64_t machine_mark(void)
{
    uint64_t id[4] = {0};
    int fd = open("/etc/machine-id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = read(fd, id, sizeof id);
    close(fd);

    uint64_t mark = 0;
    for (size_t i = 0; got > 0 && i < TG_COUNT(id); i++)
        mark = tg_mix64(mark ^ id[i]);
    return mark;
}

static char *this_host(struct tg_arena *arena)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    return tg_arena_format(arena, "%s %016" PRIx64, name, machine_mark());
}

static const char *network_type(const char *path)
{
    struct statfs info;
    if (statfs(path, &info) < 0)
        return NULL;
    for (size_t i = 0; i < TG_COUNT(network_types); i++)
        if (network_types[i].magic == (uint32_t)info.f_type)
            return network_types[i].name;
    return NULL;
}

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (length == 1 || path[length] == '\0' || path[length] == '/');
}

/* What is mounted at the path, such as "server:/export". Of several mounts, the last is on top. */
static const char *mount_source(const char *path, struct tg_arena *arena)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return NULL;
    const char *source = NULL;
    struct mntent entry;
    char line[2 * PATH_MAX];
    while (getmntent_r(mounts, &entry, line, sizeof line))
        if (is_below(path, entry.mnt_dir))
            source = tg_arena_strdup(arena, entry.mnt_fsname);
    endmntent(mounts);
    return source;
}

/* What any client of the same server would say of the folder; "" if it is on a local disk. */
static char *shared_identity(const char *path, struct tg_arena *arena)
{
    struct stat info;
    const char *type = network_type(path);
    const char *source = type ? mount_source(path, arena) : NULL;
    if (!source || stat(path, &info) < 0)
        return tg_arena_strdup(arena, "");
    return tg_arena_format(arena, "%s %s %ju", type, source, (uintmax_t)info.st_ino);
}

Triga__Folder *folder_current(struct tg_arena *arena, struct tg_error *err)
{
    char *path = getcwd(NULL, 0);
    if (!path) {
        tg_error_set_errno(err, "cannot find the current folder");
        return NULL;
    }
    Triga__Folder *folder = message_new(arena, &triga__folder__descriptor);
    folder->path = bytes_of(tg_arena_strdup(arena, path));
    folder->host = this_host(arena);
    folder->file_system = shared_identity(path, arena);
    free(path);
    return folder;
}

bool folder_is_from_this_host(const Triga__Folder *folder)
{
    struct tg_arena arena = {0};
    bool same = folder && strcmp(folder->host, this_host(&arena)) == 0;
    tg_arena_fini(&arena);
    return same;
}

enum folder_verdict folder_judge(const Triga__Folder *folder)
{
    if (!folder || bytes_text(folder->path)[0] != '/')
        return FOLDER_ELSEWHERE;
    const char *path = bytes_text(folder->path);
    if (folder_is_from_this_host(folder)) {
        struct stat info;
        return stat(path, &info) == 0 && S_ISDIR(info.st_mode) ? FOLDER_SAME : FOLDER_MISSING;
    }

    struct tg_arena arena = {0};
    bool shared =
        folder->file_system[0] && strcmp(folder->file_system, shared_identity(path, &arena)) == 0;
    tg_arena_fini(&arena);
    return shared ? FOLDER_SAME : FOLDER_ELSEWHERE;
}

bool folder_is_on_network(const char *path)
{
    return network_type(path) != NULL;
}
