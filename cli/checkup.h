/* checkup.h - the checks of `triga doctor`. Each adds findings, and none changes anything. */
#pragma once

#include "cli/cli.h"

enum finding {
    FINDING_OK,
    FINDING_SKIPPED,
    FINDING_WARNING,
    FINDING_PROBLEM,
};

struct checkup {
    struct cli *cli;
    json_t *findings;
    size_t counts[FINDING_PROBLEM + 1];
};

/* `fix` may be NULL. */
void checkup_note(struct checkup *checkup, const char *check, enum finding finding, const char *fix,
                  const char *format, ...) TG_PRINTF(5, 6);

void checkup_disk(struct checkup *checkup, uint64_t free_bytes, uint64_t reserve_bytes);

/* checkup_host.c: what is on this machine. */
void checkup_programs(struct checkup *checkup);
void checkup_folder(struct checkup *checkup, const char *folder, bool daemon_is_up);

/* checkup_cluster.c: what the daemon says. The first returns NULL if it does not answer. */
const Triga__DaemonInfo *checkup_daemon(struct checkup *checkup);
void checkup_nodes(struct checkup *checkup, const Triga__DaemonInfo *daemon);
void checkup_jobs(struct checkup *checkup, const Triga__DaemonInfo *daemon);
