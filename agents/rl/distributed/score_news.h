/* score_news.h - what one member's score has gained, on its way into rank 0's. */
#pragma once

#include "agents/rl/distributed/team.h"
#include "agents/rl/distributed/wire.h"
#include "agents/rl/score.h"

/* Appends the score, and starts it afresh. */
void score_news_put(struct tg_buffer *out, struct score *score);

void score_news_add(struct score *total, struct wire *in);

/* Called by all the members of a team at once: the others' news goes to rank 0's score. */
int score_news_pool(struct team *team, struct score *score, struct tg_error *err);
