#include "agents/node/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "proto/pack.h"

enum {
    BLOCK_BYTES = 4096
};

struct cache {
    char *folder;
    uint64_t limit_bytes;
    pthread_mutex_t lock;
    uint64_t held_bytes; /* under the lock; never too low */
};

struct idle_file {
    char *name;
    uint64_t bytes;
    struct timespec used;
};

typedef TG_ARRAY(struct idle_file) idle_files;

struct cache *cache_create(const char *folder, uint64_t limit_bytes)
{
    struct cache *cache = TG_NEW(struct cache);
    cache->folder = tg_strdup(folder);
    cache->limit_bytes = limit_bytes;
    cache->held_bytes = limit_bytes + 1; /* unknown, until the first trim counts */
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void cache_destroy(struct cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_destroy(&cache->lock);
    free(cache->folder);
    free(cache);
}

static char *path_of(const struct cache *cache, uint32_t uid, const Triga__File *file)
{
    return tg_format("%s/%" PRIu32 "-%s%s", cache->folder, uid, file->digest,
                     file->executable ? ".x" : "");
}

/* Even an empty file takes room. */
static uint64_t room_for(uint64_t size_bytes)
{
    return (size_bytes / BLOCK_BYTES + 1) * BLOCK_BYTES;
}

bool cache_lend(struct cache *cache, uint32_t uid, const Triga__File *file, const char *path)
{
    char *cached = path_of(cache, uid, file);
    bool found = link(cached, path) == 0;
    free(cached);
    return found;
}

void cache_keep(struct cache *cache, uint32_t uid, const Triga__File *file, const char *path)
{
    char *cached = path_of(cache, uid, file);
    if (chmod(path, file->executable ? 0555 : 0444) == 0 && link(path, cached) == 0) {
        pthread_mutex_lock(&cache->lock);
        cache->held_bytes += room_for(pack_stored_bytes(file));
        pthread_mutex_unlock(&cache->lock);
    }
    free(cached);
}

/* Making or removing a link sets a file's ctime, which is thus the time of its last use. */
static idle_files survey(DIR *folder, uint64_t *held_bytes)
{
    idle_files idle = {0};
    *held_bytes = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat info;
        if (fstatat(dirfd(folder), entry->d_name, &info, 0) < 0 || !S_ISREG(info.st_mode))
            continue;
        uint64_t bytes = room_for((uint64_t)info.st_size);
        *held_bytes += bytes;
        if (info.st_nlink == 1)
            TG_PUSH(&idle, (struct idle_file){tg_strdup(entry->d_name), bytes, info.st_ctim});
    }
    return idle;
}

static int by_last_use(const void *left, const void *right)
{
    struct timespec a = ((const struct idle_file *)left)->used;
    struct timespec b = ((const struct idle_file *)right)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Goes well below the limit, so that the next few files do not each cost a survey. */
static void evict(struct cache *cache, DIR *folder)
{
    idle_files idle = survey(folder, &cache->held_bytes);
    bool over = cache->held_bytes > cache->limit_bytes;
    uint64_t goal_bytes = over ? cache->limit_bytes / 4 * 3 : cache->limit_bytes;
    if (idle.count > 0)
        qsort(idle.items, idle.count, sizeof *idle.items, by_last_use);
    TG_FOREACH (file, &idle) {
        if (cache->held_bytes > goal_bytes && unlinkat(dirfd(folder), file->name, 0) == 0)
            cache->held_bytes -= file->bytes;
        free(file->name);
    }
    TG_ARRAY_FREE(&idle);
}

void cache_trim(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    DIR *folder = cache->held_bytes > cache->limit_bytes ? opendir(cache->folder) : NULL;
    if (folder) {
        evict(cache, folder);
        closedir(folder);
    }
    pthread_mutex_unlock(&cache->lock);
}
