/* eviction.h - SIGUSR1, which asks a task to save its work and give way. */
#pragma once

#include <stdbool.h>

/* From now on the signal is noted rather than fatal. Forgets any that came before. */
void eviction_listen(void);

bool eviction_is_due(void);
