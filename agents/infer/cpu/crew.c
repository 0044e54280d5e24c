#include "agents/infer/cpu/crew.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "common/alloc.h"
#include "common/clock.h"

#define SPIN_S 100e-6

struct member {
    struct cpu_crew *crew;
    size_t index;
    pthread_t thread;
};

struct cpu_crew {
    /* The job. It changes only while nothing is unfinished, and is read only with a task in hand.
     */
    cpu_task_fn *task;
    void *context;
    size_t tasks;

    atomic_size_t unclaimed;
    atomic_size_t unfinished;
    atomic_bool stopping;

    atomic_size_t sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    size_t started; /* members, the caller included */
    struct member members[];
};

static bool is_needed(const struct cpu_crew *crew)
{
    return crew->unclaimed > 0 || crew->stopping;
}

static bool is_finished(const struct cpu_crew *crew)
{
    return crew->unfinished == 0;
}

/* A sleeper counts itself before it looks, and announce() looks after the change, so one of them
 * sees the other. */
static void await(struct cpu_crew *crew, bool (*holds)(const struct cpu_crew *))
{
    for (double until = tg_monotonic_s() + SPIN_S; tg_monotonic_s() < until; sched_yield())
        if (holds(crew))
            return;
    pthread_mutex_lock(&crew->lock);
    crew->sleepers++;
    while (!holds(crew))
        pthread_cond_wait(&crew->changed, &crew->lock);
    crew->sleepers--;
    pthread_mutex_unlock(&crew->lock);
}

static void announce(struct cpu_crew *crew)
{
    if (crew->sleepers == 0)
        return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static void take_tasks(struct cpu_crew *crew, size_t member)
{
    size_t left = crew->unclaimed;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1))
            continue;
        crew->task(crew->context, crew->tasks - left, member);
        if (--crew->unfinished == 0 && member > 0)
            announce(crew);
        left = crew->unclaimed;
    }
}

static void *serve(void *opaque)
{
    struct member *member = opaque;
    while (!member->crew->stopping) {
        take_tasks(member->crew, member->index);
        await(member->crew, is_needed);
    }
    return NULL;
}

/* Signals stay with the program's own threads. */
static int start(struct member *member)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&member->thread, NULL, serve, member);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

struct cpu_crew *cpu_crew_create(size_t members, struct tg_error *err)
{
    struct cpu_crew *crew = tg_calloc(1, sizeof *crew + members * sizeof *crew->members);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    for (crew->started = 1; crew->started < members; crew->started++) {
        struct member *member = &crew->members[crew->started];
        *member = (struct member){.crew = crew, .index = crew->started};
        int code = start(member);
        if (code != 0) {
            tg_error_set(err, code, "cannot start %zu threads: %s", members, strerror(code));
            cpu_crew_destroy(crew);
            return NULL;
        }
    }
    return crew;
}

void cpu_crew_destroy(struct cpu_crew *crew)
{
    if (!crew)
        return;
    crew->stopping = true;
    announce(crew);
    for (size_t i = 1; i < crew->started; i++)
        pthread_join(crew->members[i].thread, NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

void cpu_crew_run(struct cpu_crew *crew, size_t tasks, cpu_task_fn *task, void *context)
{
    crew->task = task;
    crew->context = context;
    crew->tasks = tasks;
    crew->unfinished = tasks;
    crew->unclaimed = tasks;
    announce(crew);
    take_tasks(crew, 0);
    await(crew, is_finished);
}
