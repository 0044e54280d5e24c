#include "cli/upload.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/memo.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "common/digest.h"

void upload_init(struct upload *upload, struct cli *cli)
{
    *upload = (struct upload){.cli = cli, .manifest = TRIGA__MANIFEST__INIT};
}

static Triga__File *add_entry(struct upload *upload, const char *name)
{
    Triga__File *file = message_new(&upload->cli->arena, &triga__file__descriptor);
    file->path = bytes_of(name);
    MESSAGE_ADD(&upload->cli->arena, &upload->manifest, files, file);
    return file;
}

int upload_check_regular(const char *source, struct stat *info, struct tg_error *err)
{
    if (stat(source, info) < 0)
        return tg_fail_errno(err, "cannot read %s", source);
    if (!S_ISREG(info->st_mode))
        return tg_fail(err, EINVAL, "%s is not an ordinary file", source);
    return 0;
}

static int recall_digest(const char *source, struct tg_digest *digest, uint64_t *size_bytes,
                         struct tg_error *err)
{
    struct memo memo = {0};
    memo_add_word(&memo, "digest");
    memo_add_file(&memo, source);
    json_t *answer = memo_recall(&memo);
    const char *hex;
    json_int_t size;
    int status = 0;
    if (json_unpack(answer, "[sI]", &hex, &size) == 0 && tg_digest_is_valid(hex)) {
        memcpy(digest->hex, hex, sizeof digest->hex);
        *size_bytes = (uint64_t)size;
    } else if ((status = tg_digest_file(source, digest, size_bytes, err)) == 0) {
        json_decref(answer);
        answer = json_pack("[sI]", digest->hex, (json_int_t)*size_bytes);
        memo_keep(&memo, answer);
    }
    json_decref(answer);
    memo_fini(&memo);
    return status;
}

typedef int digester(const char *source, struct tg_digest *digest, uint64_t *size_bytes,
                     struct tg_error *err);

static Triga__File *add_file(struct upload *upload, const char *source, const char *name,
                             digester *find_digest, struct tg_error *err)
{
    struct stat info;
    struct tg_digest digest;
    uint64_t size_bytes;
    progress_show(NAN, source);
    if (upload_check_regular(source, &info, err) < 0 ||
        find_digest(source, &digest, &size_bytes, err) < 0) {
        err->code = EINVAL;
        return NULL;
    }
    struct tg_arena *arena = &upload->cli->arena;
    Triga__File *file = add_entry(upload, name);
    file->digest = tg_arena_strdup(arena, digest.hex);
    file->size_bytes = size_bytes;
    MESSAGE_ADD(arena, upload, items,
                ((struct transfer_item){source, file->digest, size_bytes, NULL}));
    file->executable = (info.st_mode & S_IXUSR) != 0;
    return file;
}

Triga__File *upload_add_file(struct upload *upload, const char *source, const char *name,
                             struct tg_error *err)
{
    return add_file(upload, source, name, tg_digest_file, err);
}

Triga__File *upload_add_familiar_file(struct upload *upload, const char *source, const char *name,
                                      struct tg_error *err)
{
    return add_file(upload, source, name, recall_digest, err);
}

void upload_add_empty_folder(struct upload *upload, const char *name)
{
    add_entry(upload, name)->type = TRIGA__FILE__TYPE__FOLDER;
}

static int compare_items(const void *a, const void *b)
{
    const struct transfer_item *left = a;
    const struct transfer_item *right = b;
    return strcmp(left->digest, right->digest);
}

/* Returns the size of what is left. */
static uint64_t drop_copies(struct upload *upload)
{
    struct transfer_item *items = upload->items;
    if (upload->n_items > 1)
        qsort(items, upload->n_items, sizeof *items, compare_items);
    size_t kept = 0;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < upload->n_items; i++) {
        if (kept == 0 || compare_items(&items[kept - 1], &items[i]) != 0) {
            total_bytes += items[i].size_bytes;
            items[kept++] = items[i];
        }
    }
    upload->n_items = kept;
    return total_bytes;
}

char *upload_store(struct upload *upload, struct tg_error *err)
{
    struct cli *cli = upload->cli;
    struct progress_of_transfer shown = {"sending", drop_copies(upload)};
    struct transfer_progress progress = {progress_report_transfer, &shown};
    struct tg_digest digest;
    int status = transfer_put_listed(cli->client, upload->items, upload->n_items, &upload->manifest,
                                     &digest, &progress, err);
    progress_clear();
    if (status == 0)
        return tg_arena_strdup(&cli->arena, digest.hex);
    remote_advise(cli, err);
    return NULL;
}
