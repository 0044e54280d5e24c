/* exec.c - `triga exec`: starting a visit, and carrying its bytes. See visit.proto. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <inttypes.h>

#include "common/clock.h"
#include "daemon/server/connection.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/orders.h"
#include "proto/limits.h"
#include "proto/tunnel.h"

static const double patience_s = 1;             /* so that a waiting side still shows life */
static const double disconnected_silence_s = 3; /* after which a node without a link has left */

static bool runs_target(const struct core_open_attempt *open, const struct target *target)
{
    return !open->attempt->superseded && !open->attempt->stopping &&
           target_remains_in(target, open);
}

static const struct core_attempt *find_host(struct scheduler *scheduler,
                                            const struct target *target, struct tg_error *err)
{
    uint64_t job = target->job.id;
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, job, &count);
    const struct core_attempt *found = NULL;
    size_t found_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (runs_target(&open[i], target)) {
            found = open[i].attempt;
            found_count++;
        }
    }
    free(open);
    if (found_count == 0)
        tg_error_set(err, EEXIST,
                     "%sjob %" PRIu64 " is not running; `triga why %" PRIu64 "` says more",
                     target->one_task ? "that task of " : "", job, job);
    if (found_count > 1)
        tg_error_set(err, EINVAL, "job %" PRIu64 " is running several tasks; name one, as ID.INDEX",
                     job);
    return found_count == 1 ? found : NULL;
}

static int check_command(const Triga__Visit *visit, struct tg_error *err)
{
    if (!visit || visit->id == 0 || visit->n_argv == 0)
        return tg_fail(err, EINVAL, "the request needs an id and a command");
    if (message_size(visit) > MAX_SPEC_BYTES)
        return tg_fail(err, EINVAL, "the command is longer than %d bytes", MAX_SPEC_BYTES);
    for (size_t i = 0; i < visit->n_argv; i++)
        if (bytes_hold_nul(visit->argv[i]))
            return tg_fail(err, EINVAL, "an argument holds a NUL byte");
    return 0;
}

static int begin(struct scheduler *scheduler, const struct target *target, Triga__Visit *visit,
                 struct tg_error *err)
{
    const struct core_attempt *attempt = find_host(scheduler, target, err);
    if (!attempt)
        return -1;
    const struct node *node = node_of_attempt(&scheduler->nodes, attempt);
    if (!node->connection)
        return tg_fail(err, EEXIST, "its node, %s, is not connected just now", node->name);
    if (visits_add(&scheduler->visits, visit->id, target->job.uid, node->id, err) < 0)
        return -1;
    visit->attempt = attempt->id;
    visit->one_task = target->one_task;
    visit->task = target->task;
    orders_visit(node, visit);
    return 0;
}

int handle_exec(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Exec *exec = call->request->exec;
    struct target target;
    if (check_command(exec->visit, err) < 0 ||
        target_find(scheduler, call, exec->target, &target, err) < 0)
        return -1;

    /* Not even an admin: the command would act as the owner, with the owner's secrets. */
    if (target.job.uid != call->uid)
        return tg_fail(err, EACCES, "job %" PRIu64 " belongs to %s", target.job.id,
                       target.job.user);
    const struct visit *known = visits_find(&scheduler->visits, exec->visit->id);
    if (known && known->uid != call->uid)
        return tg_fail(err, EEXIST, "the visit's id is taken; choose it at random");
    if (!known && begin(scheduler, &target, exec->visit, err) < 0)
        return -1;
    (void)CALL_REPLY(call, VISITING, visiting, nothing);
    return CALL_DONE;
}

static bool is_side(const struct party *party, const struct visit *visit, const struct node *node,
                    bool is_node)
{
    if (party->role == ROLE_NODE)
        return is_node && strcmp(node->name, party->node) == 0;
    return party->uid == (is_node ? node->uid : visit->uid);
}

/* Notes that the caller's side is alive, and whether the node's is. */
static struct visit *attend(struct scheduler *scheduler, const struct call *call, uint64_t id,
                            bool is_node, struct tg_error *err)
{
    struct visit *visit = visits_find(&scheduler->visits, id);
    const struct node *node = visit ? node_by_id(&scheduler->nodes, visit->node) : NULL;
    if (!node || !is_side(&call->connection->party, visit, node, is_node)) {
        tg_error_set(err, ENOENT, "the daemon no longer knows of the command; was it restarted?");
        return NULL;
    }
    double now_s = tg_monotonic_s();
    visit->sides[is_node].heard_s = now_s;
    if (!node->connection && now_s - visit->sides[true].heard_s > disconnected_silence_s)
        visit->sides[true].left = true;
    return visit;
}

/* The waiting room is arranged by job, and no job's id has this bit. */
static uint64_t bench_of(const struct visit *visit)
{
    return visit->id | UINT64_C(1) << 63;
}

static int take_piece(struct visit_side *side, const Triga__VisitPut *put, struct tg_error *err)
{
    uint64_t end = side->read_bytes + side->unread.size;
    if (put->data.len == 0 || put->offset < end)
        return 0;
    if (put->offset > end || put->data.len > TUNNEL_PIECE_BYTES ||
        side->unread.size >= TUNNEL_PIECE_BYTES)
        return tg_fail(err, EINVAL, "put at most %d bytes, from where the last answer left off",
                       TUNNEL_PIECE_BYTES);
    tg_buffer_append(&side->unread, put->data.data, put->data.len);
    return 0;
}

/* The piece is taken at once, but the answer waits until there is room for another. */
int handle_visit_put(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__VisitPut *put = call->request->visit_put;
    struct visit *visit = attend(scheduler, call, put->visit, put->is_node, err);
    if (!visit)
        return -1;
    struct visit_side *own = &visit->sides[put->is_node];
    if (take_piece(own, put, err) < 0)
        return -1;
    own->left |= put->leaving;
    if (!call->parking)
        waiting_touch(&scheduler->waiting, bench_of(visit));

    bool is_over = own->left || visit_side_is_gone(&visit->sides[!put->is_node]);
    bool is_full = own->unread.size >= TUNNEL_PIECE_BYTES;
    if (is_full && !is_over && !call->impatient)
        return waiting_park(&scheduler->waiting, call, bench_of(visit), patience_s);
    Triga__InputTaken *answer = CALL_REPLY(call, VISIT_TAKEN, visit_taken, input_taken);
    answer->offset = put->offset + (is_full ? 0 : put->data.len);
    answer->closed = is_over;
    return CALL_DONE;
}

int handle_visit_get(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__VisitGet *get = call->request->visit_get;
    struct visit *visit = attend(scheduler, call, get->visit, get->is_node, err);
    if (!visit)
        return -1;
    struct visit_side *other = &visit->sides[!get->is_node];
    if (get->offset < other->read_bytes || get->offset - other->read_bytes > other->unread.size)
        return tg_fail(err, EINVAL, "ask from where the last answer left off");
    if (get->offset > other->read_bytes) {
        tg_buffer_consume(&other->unread, (size_t)(get->offset - other->read_bytes));
        other->read_bytes = get->offset;
        waiting_touch(&scheduler->waiting, bench_of(visit));
    }

    bool is_empty = other->unread.size == 0;
    bool is_over = visit->sides[get->is_node].left || (is_empty && visit_side_is_gone(other));
    if (is_empty && !is_over && !call->impatient)
        return waiting_park(&scheduler->waiting, call, bench_of(visit), patience_s);
    Triga__Input *answer = CALL_REPLY(call, VISIT_DATA, visit_data, input);
    answer->end = is_over;
    if (!is_over)
        answer->data = (ProtobufCBinaryData){other->unread.size, (uint8_t *)other->unread.data};
    return CALL_DONE;
}
