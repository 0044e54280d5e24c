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

int score_news_pool(struct team *team, struct score *score, struct tg_error *err)
{
    if (team_place(team)->rank != 0) {
        struct tg_buffer news = {0};
        score_news_put(&news, score);
        team_send(team, 0, MESSAGE_DELIVERY, news.data, news.size);
        tg_buffer_fini(&news);
        return 0;
    }
    for (uint32_t rank = 1; rank < team_place(team)->size; rank++) {
        struct wire news;
        if (team_receive(team, rank, MESSAGE_DELIVERY, &news, err) < 0)
            return -1;
        score_news_add(score, &news);
    }
    return 0;
}
