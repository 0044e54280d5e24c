/* EASY backfilling (Lifka, 1995; Mu'alem and Feitelson, 2001), on several classes of device.
 * The reservation is worked out again for each move, so it follows jobs that end early or late. */
#include "policies/rules.h"

#include <math.h>

#include "common/alloc.h"
#include "common/macros.h"

struct reservation {
    uint32_t class_index;
    double shadow_at;     /* when the oldest job is expected to have room */
    uint64_t extra_milli; /* free then, beyond what it needs */
};

static struct reservation reserve_on(const struct policy_view *view, const struct policy_move *move)
{
    const struct policy_class *target = &view->classes[move->class_index];
    struct reservation reservation = {move->class_index, INFINITY, 0};
    uint64_t free_milli = target->free_milli;
    for (size_t i = 0; i < target->release_count; i++) {
        double at = fmax(target->releases[i].at, view->now);
        if (at > reservation.shadow_at)
            break;
        free_milli += target->releases[i].milli;
        if (free_milli >= move->milli)
            reservation.shadow_at = at;
    }

    /* If the job needs its room on one node, there is no telling which part is extra. */
    if (move->fits_anywhere && free_milli > move->milli)
        reservation.extra_milli = free_milli - move->milli;
    return reservation;
}

/* On the class where the job would end first. */
static struct reservation reserve(const struct policy_view *view, const struct policy_job *job)
{
    struct reservation best = {job->moves->class_index, INFINITY, 0};
    double best_end = INFINITY;
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++) {
        struct reservation reservation = reserve_on(view, move);
        if (reservation.shadow_at + move->estimate->order_s < best_end) {
            best = reservation;
            best_end = reservation.shadow_at + move->estimate->order_s;
        }
    }
    return best;
}

static bool delays(const struct reservation *reservation, const struct policy_move *move,
                   double now)
{
    return move->class_index == reservation->class_index &&
           now + move->estimate->order_s > reservation->shadow_at &&
           move->milli > reservation->extra_milli;
}

static const struct policy_move *backfill(const struct policy_job *job,
                                          const struct reservation *reservation, double now)
{
    const struct policy_move *fastest = NULL;
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++)
        if (move->legal && !delays(reservation, move, now) &&
            (!fastest || move->estimate->order_s < fastest->estimate->order_s))
            fastest = move;
    return fastest;
}

static const struct policy_move *choose(struct policy *policy TG_UNUSED,
                                        const struct policy_view *view)
{
    const struct policy_move *move = rule_fastest_move(view->jobs);
    if (move)
        return move;
    struct reservation reservation = reserve(view, view->jobs);
    for (size_t i = 1; i < view->job_count && !move; i++)
        move = backfill(&view->jobs[i], &reservation, view->now);
    return move;
}

struct policy *easy_create(void)
{
    struct policy *policy = TG_NEW(struct policy);
    *policy = (struct policy){
        .name = "easy",
        .order = POLICY_BY_ARRIVAL,
        .window = 1024,
        .starves_nobody = true,
        .choose = choose,
        .destroy = rule_free,
    };
    return policy;
}
