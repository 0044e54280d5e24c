/* pages.h - finding one task's input in a manifest, which may have pages. */
#pragma once

#include "proto/client.h"

/* Holds one page at a time. Set the first two fields, which are borrowed, and zero the rest. */
struct pages {
    struct client *client;
    const Triga__Manifest *manifest;
    const Triga__Manifest *page;
    size_t page_number;
    struct tg_arena arena;
};

/* The result lasts until the next call. Fails with EINVAL if the manifest has no such file. */
const Triga__File *pages_find(struct pages *pages, uint32_t task, struct tg_error *err);

void pages_fini(struct pages *pages);
