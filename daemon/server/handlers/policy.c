/* policy.c - `triga policy`. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>

#include "common/macros.h"
#include "daemon/server/connection.h"
#include "daemon/server/learning/policy_stack.h"
#include "daemon/server/learning/refit.h"
#include "policies/rl/rl.h"
#include "proto/limits.h"

static void add_inputs(struct call *call, const union rl_weights *weights,
                       Triga__PolicyStatus *status)
{
    struct rl_importance list[RL_IMPORTANCES];
    rl_importances(weights, list);
    for (size_t i = 0; i < RL_IMPORTANCES && list[i].share > 0; i++) {
        Triga__PolicyStatus__Input *input = CALL_NEW(call, policy_status__input);
        input->name = (char *)list[i].name;
        input->meaning = (char *)list[i].meaning;
        input->share = list[i].share;
        MESSAGE_ADD(&call->arena, status, inputs, input);
    }
}

static Triga__PolicyStatus *describe(struct scheduler *scheduler, struct call *call)
{
    Triga__PolicyStatus *status = CALL_NEW(call, policy_status);
    struct store_policy row;
    policy_stack_find(scheduler, 0, &row, &call->arena);
    status->name = (char *)scheduler->policy->name;
    status->origin = bytes_of(row.origin);
    status->since = row.since;
    if (policy_stack_find(scheduler, 1, &row, &call->arena))
        status->previous = bytes_of(tg_arena_format(&call->arena, "%s (%s)", row.name, row.origin));
    if (rl_weights_of(scheduler->policy))
        add_inputs(call, rl_weights_of(scheduler->policy), status);
    status->tuning = scheduler->tuner.latest;
    return status;
}

int handle_show_policy(struct scheduler *scheduler, struct call *call,
                       TG_UNUSED struct tg_error *err)
{
    if (call->request->show_policy->await_tuning && scheduler->tuner.child && !call->impatient)
        return waiting_park(&scheduler->waiting, call, TUNER_TOPIC, 0);
    call->reply.body_case = TRIGA__REPLY__BODY_POLICY;
    call->reply.policy = describe(scheduler, call);
    call->reply.policy->cost_model = refit_describe(scheduler, &call->arena);
    return CALL_DONE;
}

static int use(struct scheduler *scheduler, const Triga__ChangePolicy *change, struct tg_error *err)
{
    const char *name = bytes_text(change->name);
    if (change->name.len > MAX_NAME_BYTES)
        return tg_fail(err, EINVAL, "a name may have at most %d bytes", MAX_NAME_BYTES);
    if (change->source_case == TRIGA__CHANGE_POLICY__SOURCE_FILE)
        return policy_stack_push(scheduler, "rl", name, bytes_text(change->file), err);
    if (policy_is_built_in(name))
        return policy_stack_push(scheduler, name, "built in", NULL, err);

    /* Not policy_create(), which would read the name as a path on the daemon's host. */
    return tg_fail(err, EINVAL,
                   "there is no policy or file '%s'; 'triga policy --help' lists the policies",
                   name);
}

static int carry_out(struct scheduler *scheduler, const struct call *call, struct tg_error *err)
{
    const Triga__ChangePolicy *change = call->request->change_policy;
    switch (change->action) {
    case TRIGA__CHANGE_POLICY__ACTION__USE:
        return use(scheduler, change, err);
    case TRIGA__CHANGE_POLICY__ACTION__ROLLBACK:
        return policy_stack_pop(scheduler, err);
    case TRIGA__CHANGE_POLICY__ACTION__TUNE:
        return policy_tuner_start(scheduler, call->connection->idle.loop, err);
    default:
        return tg_fail(err, EINVAL, "this daemon does not know that change of policy; upgrade it");
    }
}

int handle_change_policy(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (carry_out(scheduler, call, err) < 0)
        return -1;
    /* Its win would be over a policy that no longer serves. */
    if (call->request->change_policy->action != TRIGA__CHANGE_POLICY__ACTION__TUNE)
        policy_tuner_abort(scheduler, "the policy was changed meanwhile");
    call->reply.body_case = TRIGA__REPLY__BODY_CHANGED_POLICY;
    call->reply.changed_policy = describe(scheduler, call);
    return CALL_DONE;
}
