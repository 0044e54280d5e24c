/* The steps, the episodes, and the returns of as many of those as a window holds, oldest first. */
#include "agents/rl/distributed/score_news.h"

static uint64_t forgotten(uint64_t episodes)
{
    return episodes > SCORE_WINDOW ? episodes - SCORE_WINDOW : 0;
}

void score_news_put(struct tg_buffer *out, struct score *score)
{
    wire_put_count(out, score->steps);
    wire_put_count(out, score->episodes);
    for (uint64_t i = forgotten(score->episodes); i < score->episodes; i++)
        wire_put_real(out, score->latest[i % SCORE_WINDOW]);
    *score = (struct score){0};
}

void score_news_add(struct score *total, struct wire *in)
{
    total->steps += wire_get_count(in);
    uint64_t episodes = wire_get_count(in);
    total->episodes += forgotten(episodes);
    for (uint64_t i = forgotten(episodes); i < episodes; i++)
        score_add_episode(total, wire_get_real(in));
}
