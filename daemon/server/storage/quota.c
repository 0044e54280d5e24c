#include "daemon/server/storage/quota.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"

/* Reading a folder for each request would make an upload of many files quadratic. */
static const double recount_s = 60;

struct holder {
    uint64_t uid;
    uint64_t bytes;
    double counted_at;
    UT_hash_handle hh;
};

static struct holder *holder_of(struct holder **table, uint64_t uid)
{
    struct holder *holder;
    TABLE_FIND(*table, uid, holder);
    if (!holder) {
        holder = TG_NEW(struct holder);
        *holder = (struct holder){.uid = uid, .counted_at = -recount_s};
        TABLE_ADD(*table, uid, holder);
    }
    return holder;
}

/* Uploads */

static pthread_mutex_t folders_lock = PTHREAD_MUTEX_INITIALIZER;
static struct holder *folders; /* as last counted, plus what has been let in since */

static uint64_t size_at(int folder_fd, const char *name)
{
    struct stat info;
    bool is_file = fstatat(folder_fd, name, &info, 0) == 0 && S_ISREG(info.st_mode);
    return is_file ? (uint64_t)info.st_size : 0;
}

static DIR *open_folder(const struct file_store *store, uint32_t uid)
{
    struct tg_arena arena = {0};
    const char *path = file_store_folder(store, uid, &arena);
    DIR *folder = path ? opendir(path) : NULL;
    tg_arena_fini(&arena);
    return folder;
}

static uint64_t count_folder(const struct file_store *store, uint32_t uid)
{
    DIR *folder = open_folder(store, uid);
    if (!folder)
        return 0;
    uint64_t bytes = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        bytes += size_at(dirfd(folder), entry->d_name);
    closedir(folder);
    return bytes;
}

static uint64_t stored_under(const struct file_store *store, const struct quota *quota,
                             double oldest_s)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < quota->uid_count; i++) {
        struct holder *holder = holder_of(&folders, quota->uids[i]);
        if (tg_monotonic_s() - holder->counted_at >= oldest_s) {
            holder->bytes = count_folder(store, quota->uids[i]);
            holder->counted_at = tg_monotonic_s();
        }
        bytes += holder->bytes;
    }
    return bytes;
}

struct growth {
    double at_last; /* when the files are whole. Their sizes are only claims, and may be absurd. */
    uint64_t now;
};

static struct growth growth_from(const struct file_store *store, uint32_t uid,
                                 const Triga__Chunks *chunks)
{
    struct growth growth = {0};
    DIR *folder = open_folder(store, uid);
    for (size_t i = 0; i < chunks->n_chunks; i++) {
        const Triga__Chunk *chunk = chunks->chunks[i];
        if (folder && faccessat(dirfd(folder), chunk->digest, F_OK, 0) == 0)
            continue;
        char *part = tg_format("%s.part", chunk->digest);
        uint64_t have = folder ? size_at(dirfd(folder), part) : 0;
        free(part);
        growth.now += chunk->data.len;
        growth.at_last += fmax((double)chunk->size_bytes - (double)have, (double)chunk->data.len);
    }
    if (folder)
        closedir(folder);
    return growth;
}

static int check_quota(const struct file_store *store, const struct quota *quota, double more,
                       struct tg_error *err)
{
    double room = (double)quota->most_bytes - more;
    if (more == 0 || (double)stored_under(store, quota, recount_s) <= room)
        return 0;
    uint64_t stored = stored_under(store, quota, 0);
    if ((double)stored <= room)
        return 0;
    return tg_fail(err, EINVAL,
                   "%s may store %s of files, and has %s, so these do not fit; send less, use a "
                   "shared folder, or wait for the files of ended jobs to expire",
                   quota->owner, tg_size_text(quota->most_bytes).text, tg_size_text(stored).text);
}

int quota_check_upload(const struct file_store *store, struct quotas quotas, uint32_t uid,
                       const Triga__Chunks *chunks, struct tg_error *err)
{
    if (quotas.count == 0)
        return 0;
    struct growth growth = growth_from(store, uid, chunks);
    int status = 0;
    pthread_mutex_lock(&folders_lock);
    for (size_t i = 0; i < quotas.count && status == 0; i++)
        status = check_quota(store, &quotas.items[i], growth.at_last, err);
    if (status == 0)
        holder_of(&folders, uid)->bytes += growth.now;
    pthread_mutex_unlock(&folders_lock);
    return status;
}

/* Retention */

static bool binds(const struct quota *quota, uint32_t uid)
{
    for (size_t i = 0; i < quota->uid_count; i++)
        if (quota->uids[i] == uid)
            return true;
    return false;
}

struct holding allotment_add(struct allotment *allotment, uint32_t uid, uint64_t bytes)
{
    if (!allotment->quota_bytes)
        allotment->quota_bytes = tg_calloc(allotment->quotas.count, sizeof(uint64_t));
    struct holder *holder = holder_of(&allotment->holders, uid);
    holder->bytes += bytes;
    struct holding holding = {.bytes = holder->bytes};
    for (size_t i = 0; i < allotment->quotas.count; i++) {
        if (binds(&allotment->quotas.items[i], uid)) {
            allotment->quota_bytes[i] += bytes;
            holding.is_past_quota |=
                allotment->quota_bytes[i] > allotment->quotas.items[i].most_bytes / 2;
        }
    }
    return holding;
}

static uint64_t kept_at(const struct allotment *allotment, uint64_t level)
{
    uint64_t bytes = 0;
    for (const struct holder *holder = allotment->holders; holder; holder = holder->hh.next)
        bytes += TG_MIN(holder->bytes, level);
    return bytes;
}

uint64_t allotment_level(const struct allotment *allotment, uint64_t most_bytes)
{
    uint64_t low = 0;
    uint64_t high = most_bytes;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (kept_at(allotment, middle) <= most_bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void allotment_fini(struct allotment *allotment)
{
    free(allotment->quota_bytes);
    TABLE_DESTROY(allotment->holders, free);
}
