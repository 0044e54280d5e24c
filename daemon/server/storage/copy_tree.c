#include "daemon/server/storage/copy_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/text.h"

enum {
    STRETCH_BYTES = 1 << 30
};

static int copy_contents(int in, const char *to, mode_t mode, struct copy_totals *totals)
{
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (out < 0)
        return -1;
    ssize_t sent;
    while ((sent = sendfile(out, in, NULL, STRETCH_BYTES)) > 0)
        totals->bytes += (uint64_t)sent;
    totals->files++;
    return close(out) < 0 || sent < 0 ? -1 : 0;
}

static int copy_file(const FTSENT *entry, const char *to, struct copy_totals *totals)
{
    if (tg_text_ends_with(entry->fts_name, ".part"))
        return 0;
    int in = open(entry->fts_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (in < 0)
        return errno == ENOENT ? 0 : -1;
    int status = copy_contents(in, to, entry->fts_statp->st_mode & ACCESSPERMS, totals);
    close(in);
    return status;
}

static int copy_one(const FTSENT *entry, const char *to, struct copy_totals *totals)
{
    switch (entry->fts_info) {
    case FTS_D:
        return mkdir(to, 0700);
    case FTS_F:
        return copy_file(entry, to, totals);
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        errno = entry->fts_errno;
        return errno == ENOENT ? 0 : -1;
    default:
        return 0;
    }
}

int copy_tree(const char *from, const char *to, struct copy_totals *totals, struct tg_error *err)
{
    /* An admin may have put one of the daemon's folders on another disk, behind a link. */
    FTS *walk =
        fts_open((char *[]){(char *)from, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", from);
    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));) {
        char *copy = tg_format("%s%s", to, entry->fts_path + strlen(from));
        if (copy_one(entry, copy, totals) < 0)
            status = tg_fail_errno(err, "cannot copy %s to %s", entry->fts_path, copy);
        free(copy);
    }
    fts_close(walk);
    return status;
}

int copy_tree_give(const char *path, const char *model, struct tg_error *err)
{
    struct stat owner;
    if (geteuid() != 0)
        return 0;
    FTS *walk = stat(model, &owner) == 0
                    ? fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
                    : NULL;
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", path);

    /* A folder changes hands after its contents, so its new owner cannot steer the walk. */
    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D && lchown(entry->fts_path, owner.st_uid, owner.st_gid) < 0)
            status = tg_fail_errno(err, "cannot change the owner of %s", entry->fts_path);
    fts_close(walk);
    return status;
}
