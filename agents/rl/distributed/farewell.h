/* farewell.h - the last message on a link, which carries its sender's cause for leaving. */
#pragma once

#include "agents/rl/distributed/link.h"

void farewell_send(struct link *link, const struct tg_error *cause); /* as for team_leave() */

/* Always fails, with that cause. */
int farewell_read(struct wire contents, struct tg_error *err);
