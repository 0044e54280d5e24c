#include "agents/rl/distributed/lockstep.h"

#include "common/alloc.h"

/* A message starts with one of these. The last two are answered, with the fields that were saved
 * or with nothing. */
enum command {
    ADVANCE,
    SAVE,
    LOAD, /* the fields that follow */
};

static void command(struct team *team, uint32_t rank, enum command what,
                    const struct tg_buffer *fields)
{
    struct tg_buffer message = {0};
    wire_put_count(&message, what);
    tg_buffer_append(&message, tg_buffer_text(fields), fields->size);
    team_send(team, rank, MESSAGE_LOCKSTEP, message.data, message.size);
    tg_buffer_fini(&message);
}

void lockstep_announce_advance(struct team *team)
{
    for (uint32_t rank = 1; rank < team_place(team)->size; rank++)
        command(team, rank, ADVANCE, &(struct tg_buffer){0});
}

static void checkpoint_member(struct team *team, uint32_t rank, struct checkpoint *checkpoint)
{
    char *name = tg_format("%u", rank);
    struct tg_buffer fields = {0};
    if (checkpoint->is_loading)
        checkpoint_buffer(checkpoint, "member", name, &fields);

    struct wire answer;
    if (checkpoint->failure.code == 0) {
        command(team, rank, checkpoint->is_loading ? LOAD : SAVE, &fields);
        if (team_receive(team, rank, MESSAGE_LOCKSTEP, &answer, &checkpoint->failure) == 0 &&
            !checkpoint->is_loading)
            checkpoint_field(checkpoint, "member", name, (void *)answer.data, answer.size);
    }
    tg_buffer_fini(&fields);
    free(name);
}

void lockstep_checkpoint(struct team *team, struct checkpoint *checkpoint)
{
    for (uint32_t rank = 1; rank < team_place(team)->size; rank++)
        checkpoint_member(team, rank, checkpoint);
}

static int obey_checkpoint(struct team *team, struct learner *learner, bool is_loading,
                           struct wire fields, struct tg_error *err)
{
    struct checkpoint checkpoint = {.is_loading = is_loading};
    tg_buffer_append(&checkpoint.fields, fields.data, fields.size);
    learner->ops->checkpoint(learner, &checkpoint);
    int status = checkpoint_status(&checkpoint, err);
    if (status == 0 && checkpoint.fields.size + sizeof(uint64_t) > WIRE_MOST_BYTES)
        status = tg_fail(err, EINVAL, "one learner's checkpoint may have 1 GiB; lower --envs");
    if (status == 0)
        team_send(team, 0, MESSAGE_LOCKSTEP, checkpoint.fields.data,
                  is_loading ? 0 : checkpoint.fields.size);
    checkpoint_fini(&checkpoint);
    return status;
}

int lockstep_follow(struct team *team, struct learner *learner, struct tg_error *err)
{
    struct wire message;
    while (team_receive(team, 0, MESSAGE_LOCKSTEP, &message, err) == 0) {
        uint64_t what = wire_get_count(&message);
        int status = what == ADVANCE ? learner->ops->advance(learner, err)
                                     : obey_checkpoint(team, learner, what == LOAD, message, err);
        if (status < 0)
            break;
    }
    return -1;
}
