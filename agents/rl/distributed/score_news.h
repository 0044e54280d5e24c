/* score_news.h - what one member's score has gained, on its way into rank 0's. */
#pragma once

#include "agents/rl/distributed/wire.h"
#include "agents/rl/score.h"

/* Appends the score, and starts it afresh. */
void score_news_put(struct tg_buffer *out, struct score *score);

void score_news_add(struct score *total, struct wire *in);
