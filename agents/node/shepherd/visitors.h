/* visitors.h - the `triga exec`s that wait for their task to be running. */
#pragma once

#include "agents/node/shepherd.pb-c.h"
#include "common/arena.h"
#include "common/array.h"

struct visitor {
    Triga__Visit *visit;
    int fd; /* to the agent; closing it ends the visit */
    struct tg_arena arena;
};

typedef TG_ARRAY(struct visitor) visitor_list;

/* Connects to the agent's socket, or does nothing if that has gone. */
void visitors_add(visitor_list *visitors, const Triga__ShepherdOrder__Visitor *order);

void visitors_remove(visitor_list *visitors, size_t index);
void visitors_fini(visitor_list *visitors);
