/* input.c - standard input, from `triga run` to its task.
 *
 * The daemon keeps nothing: the writer's request waits, holding its bytes, until a reader asks for
 * what follows them. So the two ends set the pace, and a restart only makes both ask again. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>

#include "daemon/server/handlers/target.h"
#include "proto/limits.h"

/* Lets the other side's waiting request see this one. */
static int meet(struct scheduler *scheduler, struct call *call, uint64_t job)
{
    bool is_new = !call->parking;
    waiting_park(&scheduler->waiting, call, job, 0);
    if (is_new)
        waiting_touch(&scheduler->waiting, job);
    return CALL_TAKEN;
}

int handle_write_input(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__WriteInput *write = call->request->write_input;
    struct target target;
    if (target_find_own_job(scheduler, call, write->job, &target, err) < 0)
        return -1;
    if (write->data.len > MAX_CHUNK_BYTES)
        return tg_fail(err, EINVAL, "send at most %d bytes of input at a time", MAX_CHUNK_BYTES);

    const Triga__Request *reader =
        waiting_find(&scheduler->waiting, write->job, TRIGA__REQUEST__BODY_READ_INPUT);
    uint64_t reached = reader ? reader->read_input->offset : write->offset;
    if (reached < write->offset)
        return tg_fail(err, EEXIST, "the job started again, but an earlier run has used its input");

    /* The last piece stays on offer until the job ends, since the node never asks beyond it. */
    bool taken = reader && !write->end && reached >= write->offset + write->data.len;
    if (!taken && !target.job.state && !call->impatient)
        return meet(scheduler, call, write->job);

    Triga__InputTaken *answer = CALL_REPLY(call, INPUT_TAKEN, input_taken, input_taken);
    answer->offset = taken ? write->offset + write->data.len : write->offset;
    answer->closed = target.job.state != NULL;
    return CALL_DONE;
}

static bool has_input_at(const Triga__Request *writer, uint64_t offset)
{
    if (!writer || offset < writer->write_input->offset)
        return false;
    uint64_t skipped = offset - writer->write_input->offset;
    return skipped < writer->write_input->data.len + (writer->write_input->end ? 1 : 0);
}

int handle_read_input(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__ReadInput *read = call->request->read_input;
    const struct core_attempt *attempt = target_own_attempt(scheduler, call, read->attempt, err);
    if (!attempt || attempt->stopping) {
        Triga__Input *input = CALL_REPLY(call, INPUT, input, input);
        input->end = true;
        return CALL_DONE;
    }

    const Triga__Request *writer =
        waiting_find(&scheduler->waiting, attempt->job, TRIGA__REQUEST__BODY_WRITE_INPUT);
    bool offered = has_input_at(writer, read->offset);
    if (!offered && !call->impatient)
        return meet(scheduler, call, attempt->job);

    Triga__Input *input = CALL_REPLY(call, INPUT, input, input);
    if (offered) {
        const Triga__WriteInput *write = writer->write_input;
        size_t skipped = (size_t)(read->offset - write->offset);
        input->data.len = write->data.len - skipped;
        input->data.data = input->data.len > 0 ? write->data.data + skipped : NULL;
        input->end = write->end;
    }
    return CALL_DONE;
}
