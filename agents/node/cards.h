/* cards.h - keeping a job from the NVIDIA cards that it was not granted. */
#pragma once

#include <stdbool.h>

#include "agents/node/shepherd.pb-c.h"
#include "common/arena.h"

/* True for the file of one card, as opposed to those that all cards share. */
bool cards_is_file(const char *path);

/* Denies every card's file but the granted ones, a list that ends with NULL. CUDA numbers only the
 * cards that it can open, so this also renumbers `gpus`, the value of CUDA_VISIBLE_DEVICES. */
void cards_seclude(Triga__Containment *terms, char *const *granted, const char *gpus,
                   struct tg_arena *arena);
