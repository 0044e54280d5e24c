/* progress_line.h - one line that a task wrote to $TRIGA_PROGRESS: words such as
 * "progress=3/10 step=1200 loss=0.42". docs/progress.md has the rules. */
#pragma once

#include "agents/node/shepherd/gauges.h"

/* Takes the words that make sense, and fails with a complaint about the first that does not. The
 * line is cut up. */
int progress_line_take(struct gauges *gauges, char *line, struct tg_error *err);
