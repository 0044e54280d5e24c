/* interrupt.h - signals that end a wait for the daemon. Once one has come, the cli's calls fail
 * with EINTR until interrupt_clear(). */
#pragma once

#include <pthread.h>

#include "cli/cli.h"

/* Longer than a task's grace period between SIGTERM and SIGKILL. */
enum {
    CANCEL_PATIENCE_S = 20
};

/* From now on Ctrl-C, SIGTERM and a closed output do not end the process, but are noted. A second
 * Ctrl-C or SIGTERM does end it. The cli's calls go on until interrupt_arm(). */
void interrupt_catch(void);
void interrupt_arm(struct cli *cli);

/* The first signal that was noted, or 0. */
int interrupt_signal(void);

/* Interrupts the cli's calls after this long, without noting a signal; 0 takes that back. */
void interrupt_after(struct cli *cli, unsigned seconds);

void interrupt_clear(void);

/* The thread is deaf to signals. They are for the main thread, whose waits they end. */
pthread_t interrupt_start_thread(void *(*run)(void *context), void *context);

/* Cancels the job and gives it a bounded time to settle. Returns its status, or says on standard
 * error what went wrong and returns NULL. */
Triga__JobStatus *interrupt_cancel(struct cli *cli, uint64_t job);
