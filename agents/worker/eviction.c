#include "agents/worker/eviction.h"

#include <signal.h>
#include <stddef.h>

#include "common/macros.h"

static volatile sig_atomic_t is_due;

static void note(int number TG_UNUSED)
{
    is_due = 1;
}

void eviction_listen(void)
{
    is_due = 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
}

bool eviction_is_due(void)
{
    return is_due;
}
