/* seek.h - which cluster an agent that was given no --server belongs to. */
#pragma once

#include "agents/node/settings.h"

/* The daemon's address, which lasts for good; NULL if there is no cluster yet. */
const char *seek_cluster(const struct settings *settings);
