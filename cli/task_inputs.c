#include "cli/task_inputs.h"

#include <pthread.h>
#include <stdatomic.h>

#include "cli/progress.h"
#include "cli/remote.h"
#include "cli/upload.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/limits.h"
#include "proto/pack.h"

enum {
    SENDERS = 4
};

/* What the senders share. Each page has one sender, which alone writes its digest and errors. */
struct consignment {
    const struct tg_input *inputs;
    size_t count;
    char **errors;
    struct tg_digest *pages;
    size_t page_count;
    atomic_size_t next_page;
    atomic_size_t read_count;
    atomic_bool has_failed;
};

struct sender {
    struct consignment *consignment;
    bool shows_progress;
    pthread_t thread;
    struct packer packer;
    struct tg_buffer contents; /* of one input */
    struct tg_arena arena;     /* for one page */
    int status;
    struct tg_error failure;
};

/* Returns 1 with the contents read, or 0 with only the digest of a file too large for a pack. */
static int read_input(struct sender *sender, const char *path, Triga__File *file,
                      struct tg_error *err)
{
    struct stat info;
    if (upload_check_regular(path, &info, err) < 0)
        return -1;
    if (info.st_size <= MAX_PACK_BYTES)
        return tg_read_file(path, MAX_PACK_BYTES, &sender->contents, err) < 0 ? -1 : 1;
    struct tg_digest digest;
    if (tg_digest_file(path, &digest, &file->size_bytes, err) < 0)
        return -1;
    file->digest = tg_arena_strdup(&sender->arena, digest.hex);
    return 0;
}

static int send_input(struct sender *sender, size_t index, Triga__File *file, struct tg_error *err)
{
    const struct tg_input *input = &sender->consignment->inputs[index];
    file->path = bytes_of(input->path);
    file->output_name = bytes_of(input->stem);

    struct tg_error unreadable;
    tg_buffer_truncate(&sender->contents, 0);
    int outcome = read_input(sender, input->path, file, &unreadable);
    if (outcome == 0) {
        struct transfer_item item = {input->path, file->digest, file->size_bytes, NULL};
        return transfer_put(sender->packer.client, &item, 1, NULL, err);
    }
    if (outcome < 0 && !sender->consignment->errors[index])
        sender->consignment->errors[index] = tg_strdup(unreadable.message);
    file->size_bytes = outcome < 0 ? 0 : sender->contents.size;
    return packer_add(&sender->packer, file, sender->contents.data, err);
}

static int send_page(struct sender *sender, size_t number, struct tg_error *err)
{
    struct consignment *consignment = sender->consignment;
    Triga__Manifest page = TRIGA__MANIFEST__INIT;
    size_t first = number * MANIFEST_PAGE_FILES;
    for (size_t i = first; i < TG_MIN(first + MANIFEST_PAGE_FILES, consignment->count); i++) {
        Triga__File *file = message_new(&sender->arena, &triga__file__descriptor);
        MESSAGE_ADD(&sender->arena, &page, files, file);
        if (send_input(sender, i, file, err) < 0)
            return -1;
        size_t read_count = ++consignment->read_count;
        if (sender->shows_progress)
            progress_show((double)read_count / (double)consignment->count, "sending the inputs");
    }
    return packer_flush_with(&sender->packer, &page, &consignment->pages[number], err);
}

static void *send_pages(void *context)
{
    struct sender *sender = context;
    struct consignment *consignment = sender->consignment;
    sender->packer.arena = &sender->arena;
    size_t page;
    while (!consignment->has_failed &&
           (page = consignment->next_page++) < consignment->page_count) {
        sender->status = send_page(sender, page, &sender->failure);
        tg_arena_fini(&sender->arena);
        if (sender->status < 0)
            consignment->has_failed = true;
    }
    packer_fini(&sender->packer);
    tg_buffer_fini(&sender->contents);
    return NULL;
}

/* The first sender is this thread. Another that cannot be had only costs speed. */
static int send_all(struct cli *cli, struct consignment *consignment, struct tg_error *err)
{
    struct sender senders[SENDERS] = {
        {.consignment = consignment, .shows_progress = true, .packer.client = cli->client},
    };
    size_t count = 1;
    for (; count < TG_MIN(consignment->page_count, (size_t)SENDERS); count++) {
        struct sender *sender = &senders[count];
        sender->consignment = consignment;
        sender->packer.client = client_create(cli->address);
        if (pthread_create(&sender->thread, NULL, send_pages, sender) != 0)
            break;
    }
    send_pages(&senders[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(senders[i].thread, NULL);
    for (size_t i = 1; i < SENDERS; i++)
        client_destroy(senders[i].packer.client);
    progress_clear();

    for (size_t i = 0; i < count; i++) {
        if (senders[i].status < 0) {
            *err = senders[i].failure;
            return -1;
        }
    }
    return 0;
}

/* A single page is the manifest. */
static char *list_pages(struct cli *cli, struct consignment *consignment, struct tg_error *err)
{
    if (consignment->page_count == 1)
        return consignment->pages[0].hex;
    Triga__Manifest manifest = TRIGA__MANIFEST__INIT;
    for (size_t i = 0; i < consignment->page_count; i++)
        MESSAGE_ADD(&cli->arena, &manifest, pages, consignment->pages[i].hex);
    return transfer_put_manifest(cli->client, &manifest, &cli->arena, err);
}

char *task_inputs_store(struct cli *cli, const struct tg_input_list *list, size_t count,
                        char **errors, struct tg_error *err)
{
    size_t page_count = (count + MANIFEST_PAGE_FILES - 1) / MANIFEST_PAGE_FILES;
    struct consignment consignment = {
        .inputs = list->inputs.items,
        .count = count,
        .errors = errors,
        .pages = tg_arena_calloc(&cli->arena, page_count, sizeof(struct tg_digest)),
        .page_count = page_count,
    };
    char *digest = send_all(cli, &consignment, err) < 0 ? NULL : list_pages(cli, &consignment, err);
    if (!digest)
        remote_advise(cli, err);
    return digest;
}
