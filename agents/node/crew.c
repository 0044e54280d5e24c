#include "agents/node/crew.h"

#include <poll.h>
#include <string.h>
#include <utlist.h>

#include "agents/node/state.h"
#include "agents/node/summon.h"
#include "agents/node/tree.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/macros.h"
#include "proto/frame.h"

enum {
    COLD_IDLE_S = 10,
    WARM_IDLE_S = 60,
    MAX_WARM_IDLE = 64,
    FAREWELL_MS = 500,
};

struct shepherd {
    struct crew *crew;
    uint32_t mark;
    bool adopted;
    uv_pipe_t pipe;
    struct tg_buffer in;

    const struct shepherd_handlers *handlers; /* NULL while it is idle */
    void *context;
    uint64_t booked_bytes;
    double idle_since_s;

    char *warm_key;           /* NULL if it keeps no worker */
    uint32_t uid;             /* whose work it did last */
    TG_ARRAY(char *) devices; /* the names of those that it was granted */
    uint64_t warm_bytes;
    struct shepherd *prev, *next;
};

struct crew {
    uv_loop_t *loop;
    const char *root;
    uint64_t memory_bytes;
    void (*warmth_changed)(void *context);
    void *context;
    struct shepherd *shepherds; /* the most recently released first */
};

struct letter {
    uv_write_t request;
    struct tg_buffer frame;
};

struct crew *crew_create(uv_loop_t *loop, const char *root, uint64_t memory_bytes,
                         void (*warmth_changed)(void *context), void *context)
{
    struct crew *crew = TG_NEW(struct crew);
    *crew = (struct crew){loop, root, memory_bytes, warmth_changed, context, NULL};
    return crew;
}

static void forget_devices(struct shepherd *shepherd)
{
    TG_FOREACH (name, &shepherd->devices)
        free(*name);
    TG_ARRAY_FREE(&shepherd->devices);
}

static size_t count_shared_devices(const struct shepherd *shepherd, const Triga__Start *start)
{
    size_t count = 0;
    TG_FOREACH (name, &shepherd->devices)
        for (size_t i = 0; i < start->n_grants; i++)
            count += strcmp(*name, start->grants[i]->device) == 0;
    return count;
}

static void free_shepherd(uv_handle_t *handle)
{
    struct shepherd *shepherd = handle->data;
    tg_buffer_fini(&shepherd->in);
    free(shepherd->warm_key);
    forget_devices(shepherd);
    free(shepherd);
}

static bool is_retired(const struct shepherd *shepherd)
{
    return uv_is_closing((const uv_handle_t *)&shepherd->pipe);
}

static void retire(struct shepherd *shepherd)
{
    struct crew *crew = shepherd->crew;
    DL_DELETE(crew->shepherds, shepherd);
    uv_close((uv_handle_t *)&shepherd->pipe, free_shepherd);
    if (shepherd->warm_key)
        crew->warmth_changed(crew->context);
}

static void note_warmth(struct shepherd *shepherd, const Triga__WarmKey *warm)
{
    bool changed = strcmp(shepherd->warm_key ? shepherd->warm_key : "", warm ? warm->key : "") != 0;
    shepherd->warm_bytes = warm ? warm->memory_bytes : 0;
    if (changed) {
        free(shepherd->warm_key);
        shepherd->warm_key = warm ? tg_strdup(warm->key) : NULL;
        shepherd->crew->warmth_changed(shepherd->crew->context);
    }
}

/* Only the last of the statuses that have come matters. */
static int hear(struct shepherd *shepherd, struct tg_error *err)
{
    struct tg_arena arena = {0};
    void *message = NULL;
    size_t used = 0;
    int found;
    do
        found = frame_next(&shepherd->in, &used, &arena, &triga__shepherd_status__descriptor,
                           &message, err);
    while (found > 0);
    tg_buffer_consume(&shepherd->in, used);

    const Triga__ShepherdStatus *status = message;
    if (status && found == 0) {
        note_warmth(shepherd, status->warm);
        if (shepherd->handlers)
            shepherd->handlers->heard(shepherd->context, status);
    }
    tg_arena_fini(&arena);
    return found;
}

static void lend_space(uv_handle_t *handle, size_t suggested_bytes, uv_buf_t *buffer)
{
    static char space[4096];
    (void)handle;
    (void)suggested_bytes;
    *buffer = uv_buf_init(space, sizeof space);
}

static void receive(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct shepherd *shepherd = stream->data;
    struct tg_error err;
    if (size > 0)
        tg_buffer_append(&shepherd->in, buffer->base, (size_t)size);
    if ((size >= 0 && hear(shepherd, &err) == 0) || is_retired(shepherd))
        return;
    summon_forget(shepherd->crew->root, shepherd->mark);
    retire(shepherd);
    if (shepherd->handlers)
        shepherd->handlers->lost(shepherd->context);
}

static struct shepherd *enlist(struct crew *crew, uint32_t mark, int fd)
{
    struct shepherd *shepherd = TG_NEW(struct shepherd);
    shepherd->crew = crew;
    shepherd->mark = mark;
    shepherd->idle_since_s = tg_monotonic_s();
    uv_pipe_init(crew->loop, &shepherd->pipe, false);
    shepherd->pipe.data = shepherd;
    uv_pipe_open(&shepherd->pipe, fd);
    uv_read_start((uv_stream_t *)&shepherd->pipe, lend_space, receive);
    DL_PREPEND(crew->shepherds, shepherd);
    return shepherd;
}

static struct shepherd *recruit(struct crew *crew, struct tg_error *err)
{
    uint32_t mark = 1 + (uint32_t)(state_random() % TREE_MAX_MARK);
    int fd = summon_new(crew->loop, crew->root, mark, err);
    return fd < 0 ? NULL : enlist(crew, mark, fd);
}

static void employ(struct shepherd *shepherd, const Triga__Assignment *assignment,
                   const struct shepherd_handlers *handlers, void *context)
{
    forget_devices(shepherd);
    for (size_t i = 0; i < assignment->start->n_grants; i++)
        TG_PUSH(&shepherd->devices, tg_strdup(assignment->start->grants[i]->device));
    shepherd->uid = assignment->start->uid;
    shepherd->booked_bytes = assignment->start->memory_bytes;
    shepherd->handlers = handlers;
    shepherd->context = context;
}

struct shepherd *crew_adopt(struct crew *crew, const Triga__Assignment *assignment,
                            const struct shepherd_handlers *handlers, void *context)
{
    struct tg_error err;
    int fd = summon_existing(crew->root, assignment->shepherd, &err);
    if (fd < 0) {
        summon_forget(crew->root, assignment->shepherd);
        return NULL;
    }
    struct shepherd *shepherd = enlist(crew, assignment->shepherd, fd);
    shepherd->adopted = true;
    employ(shepherd, assignment, handlers, context);
    return shepherd;
}

static bool is_warm_for(const struct shepherd *shepherd, const Triga__Assignment *assignment)
{
    const Triga__Start *start = assignment->start;
    return start->spec->kind != TRIGA__JOB_SPEC__KIND__COMMAND && shepherd->uid == start->uid &&
           strcmp(shepherd->warm_key, start->spec->program) == 0 &&
           shepherd->devices.count == start->n_grants &&
           count_shared_devices(shepherd, start) == start->n_grants;
}

/* Without an assignment, finds one that keeps no worker. */
static struct shepherd *find_idle(const struct crew *crew, const Triga__Assignment *assignment)
{
    struct shepherd *cold = NULL;
    struct shepherd *shepherd;
    DL_FOREACH (crew->shepherds, shepherd) {
        if (shepherd->handlers)
            continue;
        if (!shepherd->warm_key)
            cold = cold ? cold : shepherd;
        else if (assignment && is_warm_for(shepherd, assignment))
            return shepherd;
    }
    return cold;
}

/* Nobody knows how much of a device's memory a worker holds, so it gives way to any job there. */
static void make_room(struct crew *crew, const Triga__Start *start)
{
    uint64_t room_bytes = crew->memory_bytes;
    struct shepherd *shepherd, *next;
    DL_FOREACH (crew->shepherds, shepherd)
        room_bytes -= TG_MIN(room_bytes, shepherd->booked_bytes);

    unsigned kept = 0;
    DL_FOREACH_SAFE (crew->shepherds, shepherd, next) {
        if (shepherd->handlers || !shepherd->warm_key)
            continue;
        if (shepherd->warm_bytes > room_bytes || count_shared_devices(shepherd, start) > 0 ||
            ++kept > MAX_WARM_IDLE)
            retire(shepherd);
        else
            room_bytes -= shepherd->warm_bytes;
    }
}

struct shepherd *crew_hire(struct crew *crew, const Triga__Assignment *assignment,
                           const struct shepherd_handlers *handlers, void *context,
                           struct tg_error *err)
{
    struct shepherd *shepherd = find_idle(crew, assignment);
    if (!shepherd)
        shepherd = recruit(crew, err);
    if (!shepherd)
        return NULL;
    employ(shepherd, assignment, handlers, context);
    make_room(crew, assignment->start);
    return shepherd;
}

void shepherd_release(struct shepherd *shepherd)
{
    shepherd->booked_bytes = 0;
    shepherd->handlers = NULL;
    shepherd->idle_since_s = tg_monotonic_s();
    DL_DELETE(shepherd->crew->shepherds, shepherd);
    DL_PREPEND(shepherd->crew->shepherds, shepherd);
    if (shepherd->adopted)
        retire(shepherd);
}

uint32_t shepherd_mark(const struct shepherd *shepherd)
{
    return shepherd->mark;
}

static void free_letter(uv_write_t *request, int status)
{
    struct letter *letter = TG_CONTAINER(request, struct letter, request);
    (void)status; /* A dead shepherd is noticed by reading. */
    tg_buffer_fini(&letter->frame);
    free(letter);
}

void shepherd_send(struct shepherd *shepherd, const Triga__ShepherdOrder *order)
{
    struct letter *letter = TG_NEW(struct letter);
    frame_append(&letter->frame, order);
    uv_buf_t bytes = uv_buf_init(letter->frame.data, (unsigned)letter->frame.size);
    if (uv_write(&letter->request, (uv_stream_t *)&shepherd->pipe, &bytes, 1, free_letter) < 0)
        free_letter(&letter->request, 0);
}

void crew_tend(struct crew *crew)
{
    struct shepherd *ready = find_idle(crew, NULL);
    struct shepherd *shepherd, *next;
    DL_FOREACH_SAFE (crew->shepherds, shepherd, next) {
        double patience_s = shepherd->warm_key ? WARM_IDLE_S : COLD_IDLE_S;
        if (!shepherd->handlers && shepherd != ready &&
            tg_monotonic_s() - shepherd->idle_since_s > patience_s)
            retire(shepherd);
    }
    struct tg_error reported_when_hiring;
    if (!ready)
        recruit(crew, &reported_when_hiring);
}

void crew_dismiss_idle(struct crew *crew)
{
    struct shepherd *shepherd;
    DL_FOREACH (crew->shepherds, shepherd) {
        struct pollfd hang_up = {0};
        if (shepherd->handlers || uv_fileno((uv_handle_t *)&shepherd->pipe, &hang_up.fd) < 0)
            continue;
        shutdown(hang_up.fd, SHUT_WR);
        poll(&hang_up, 1, FAREWELL_MS);
    }
}

void crew_list_warm(const struct crew *crew, Triga__NodeInfo *info, struct tg_arena *arena)
{
    const struct shepherd *shepherd;
    DL_FOREACH (crew->shepherds, shepherd) {
        if (!shepherd->warm_key)
            continue;
        Triga__WarmKey *warm = message_new(arena, &triga__warm_key__descriptor);
        warm->key = shepherd->warm_key;
        warm->memory_bytes = shepherd->warm_bytes;
        MESSAGE_ADD(arena, info, warm, warm);
    }
}
