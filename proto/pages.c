#include "proto/pages.h"

#include <errno.h>

#include "proto/limits.h"
#include "proto/transfer.h"

static const Triga__File *file_at(const Triga__Manifest *manifest, size_t index,
                                  struct tg_error *err)
{
    if (index < manifest->n_files)
        return manifest->files[index];
    tg_error_set(err, EINVAL, "the job has more tasks than inputs");
    return NULL;
}

const Triga__File *pages_find(struct pages *pages, uint32_t task, struct tg_error *err)
{
    const Triga__Manifest *manifest = pages->manifest;
    size_t number = task / MANIFEST_PAGE_FILES;
    if (number >= manifest->n_pages)
        return file_at(manifest, task, err);
    if (!pages->page || pages->page_number != number) {
        tg_arena_fini(&pages->arena);
        pages->page_number = number;
        pages->page =
            transfer_get_manifest(pages->client, manifest->pages[number], &pages->arena, err);
    }
    return pages->page ? file_at(pages->page, task % MANIFEST_PAGE_FILES, err) : NULL;
}

void pages_fini(struct pages *pages)
{
    tg_arena_fini(&pages->arena);
    pages->page = NULL;
}
