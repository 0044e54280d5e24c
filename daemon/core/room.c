#include "daemon/core/room.h"

#include <string.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "policies/signature.h"

uint64_t room_user_tag(uint32_t user)
{
    return UINT64_C(1) << (1 + user % 15);
}

uint64_t room_label_tag(const char *label, size_t length)
{
    return UINT64_C(1) << (16 + signature_hash(0, label, length) % 24);
}

uint64_t room_warm_tag(uint64_t key_hash)
{
    return UINT64_C(1) << (40 + key_hash % 24);
}

void room_tree_fini(struct room_tree *tree)
{
    free(tree->rooms);
}

static void update_branch(struct room_tree *tree, size_t index)
{
    const struct room *left = &tree->rooms[2 * index];
    const struct room *right = left + 1;
    tree->rooms[index] = (struct room){
        .memory_bytes = TG_MAX(left->memory_bytes, right->memory_bytes),
        .tags = left->tags | right->tags,
        .cpu_milli = TG_MAX(left->cpu_milli, right->cpu_milli),
        .piece_milli = TG_MAX(left->piece_milli, right->piece_milli),
        .devices = TG_MAX(left->devices, right->devices),
    };
}

static void grow(struct room_tree *tree)
{
    struct room_tree old = *tree;
    tree->leaves = TG_MAX(2 * old.leaves, 1U);
    tree->rooms = tg_calloc(2 * tree->leaves, sizeof *tree->rooms);
    for (size_t leaf = 0; leaf < old.leaves; leaf++)
        tree->rooms[tree->leaves + leaf] = *room_tree_get(&old, leaf);
    for (size_t index = tree->leaves - 1; index > 0; index--)
        update_branch(tree, index);
    room_tree_fini(&old);
}

void room_tree_set(struct room_tree *tree, size_t leaf, const struct room *room)
{
    while (leaf >= tree->leaves)
        grow(tree);
    tree->rooms[tree->leaves + leaf] = *room;
    for (size_t index = (tree->leaves + leaf) / 2; index > 0; index /= 2)
        update_branch(tree, index);
}

size_t room_tree_find(const struct room_tree *tree, const struct room *need, size_t from)
{
    if (from >= tree->leaves)
        return ROOM_NONE;
    size_t index = from ? tree->leaves + from : 1;
    for (;;) {
        if (room_covers(&tree->rooms[index], need)) {
            if (index >= tree->leaves)
                return index - tree->leaves;
            index *= 2;
            continue;
        }
        while (index % 2)
            index /= 2;
        if (index == 0)
            return ROOM_NONE;
        index++;
    }
}
