#include "daemon/server/metrics/news.h"

#include "proto/progress.h"

enum {
    MOST_VALUES = 50000,
    MOST_DISPATCHES = 50000,
};

void news_fini(struct news *news)
{
    metrics_snapshot_fini(&news->next);
}

void news_touch_job(struct news *news, uint64_t job)
{
    size_t count = news->next.touched.count;
    if (count == 0 || news->next.touched.items[count - 1] != job)
        TG_PUSH(&news->next.touched, job);
}

void news_add_points(struct news *news, uint64_t job, const Triga__Progress *progress, double now)
{
    struct metrics_snapshot *next = &news->next;
    for (size_t i = 0; i < progress->n_points && next->values.count < MOST_VALUES; i++) {
        const Triga__NamedValue *point = progress->points[i];
        if (progress_value_is_valid(point))
            TG_PUSH(&next->values, (struct metrics_value){
                                       .job = job,
                                       .task = progress->task,
                                       .name = tg_arena_strdup(&next->arena, point->name),
                                       .step = point->step,
                                       .at = now,
                                       .value = point->value,
                                   });
    }
    news->is_fresh = true;
}

void news_end_turn(struct news *news, double now, double pass_s, double seconds)
{
    if (news->next.dispatches.count < MOST_DISPATCHES)
        TG_PUSH(&news->next.dispatches,
                (struct metrics_dispatch){now, pass_s, seconds, news->starts});
    news->starts = 0;
}

void news_hand_over(struct news *news, struct metrics_snapshot *snapshot)
{
    *snapshot = news->next;
    *news = (struct news){0};
}
