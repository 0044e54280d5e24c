/* range.h - running the tasks of one attempt in order, and keeping its journal. */
#pragma once

#include "agents/node/shepherd/worker.h"

/* Runs the attempt that the line's orders name. Fails only if its assignment cannot be read. */
int range_run(const char *root, struct line *line, struct worker *worker, struct tg_error *err);
