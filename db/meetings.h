/* meetings.h - how far the members of each gang's latest run have got in meeting. */
#pragma once

#include "db/sql.h"

struct store_meeting {
    uint64_t job;
    const char *host;   /* "" for the daemon's */
    uint32_t port;      /* 0 until rank 0 is ready */
    bool is_open;       /* the members have been let go */
    const char *secret; /* made when they are; NULL until then */
};

struct store_meeting store_find_meeting(struct sql *db, uint64_t job, struct tg_arena *arena);
void store_put_meeting(struct sql *db, const struct store_meeting *meeting);

struct store_member {
    uint64_t attempt;
    uint64_t job;
    uint32_t rank;
};

void store_mark_ready(struct sql *db, uint64_t attempt);

/* Those that are still wanted. */
struct sql_rows *store_ready_members(struct sql *db, uint64_t job);
