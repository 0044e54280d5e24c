/* room.h - amounts of resources, and a tree that finds a node with enough of them.
 *
 * Each leaf is a node, and each branch holds the most of everything beneath it, so a search passes
 * over full stretches of the cluster in one step. A zeroed tree is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a node has, or what a task needs of one. */
struct room {
    uint64_t memory_bytes;
    uint64_t tags; /* a Bloom filter: it rules nodes out, and never in */
    uint32_t cpu_milli;
    uint32_t piece_milli; /* on one device, up to a whole one */
    uint32_t devices;     /* whole ones */
};

/* The tags. A node that can take no work has none, and every need has ROOM_OPEN. */
#define ROOM_OPEN UINT64_C(1)
#define ROOM_ANY_USER UINT64_C(0xfffe)
uint64_t room_user_tag(uint32_t user);
uint64_t room_label_tag(const char *label, size_t length);
uint64_t room_warm_tag(uint64_t key_hash);

static inline bool room_covers(const struct room *room, const struct room *need)
{
    return room->cpu_milli >= need->cpu_milli && room->piece_milli >= need->piece_milli &&
           room->devices >= need->devices && room->memory_bytes >= need->memory_bytes &&
           (room->tags & need->tags) == need->tags;
}

struct room_tree {
    struct room *rooms; /* 1 is the root, and the leaves start at `leaves` */
    size_t leaves;
};

#define ROOM_NONE SIZE_MAX

void room_tree_fini(struct room_tree *tree);
void room_tree_set(struct room_tree *tree, size_t leaf, const struct room *room);

/* The first leaf from `from` on that covers the need, or ROOM_NONE. */
size_t room_tree_find(const struct room_tree *tree, const struct room *need, size_t from);

static inline const struct room *room_tree_get(const struct room_tree *tree, size_t leaf)
{
    return &tree->rooms[tree->leaves + leaf];
}
