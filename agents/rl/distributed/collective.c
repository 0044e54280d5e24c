#include "agents/rl/distributed/collective.h"

#include "common/alloc.h"

void collective_add_floats(void *total, const void *part, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((float *)total)[i] += ((const float *)part)[i];
}

void collective_add_doubles(void *total, const void *part, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((double *)total)[i] += ((const double *)part)[i];
}

static int receive(struct team *team, uint32_t rank, void *data, size_t size, struct tg_error *err)
{
    struct wire contents;
    if (team_receive(team, rank, MESSAGE_COLLECTIVE, &contents, err) < 0)
        return -1;
    wire_get(&contents, data, size);
    return team_check_spent(&contents, rank, err);
}

int collective_broadcast(struct team *team, void *data, size_t size, struct tg_error *err)
{
    const struct team_place *place = team_place(team);
    if (place->rank != 0)
        return receive(team, 0, data, size, err);
    for (uint32_t rank = 1; rank < place->size; rank++)
        team_send(team, rank, MESSAGE_COLLECTIVE, data, size);
    return 0;
}

static int gather(struct team *team, void *total, size_t count, size_t element_bytes,
                  collective_fold *fold, struct tg_error *err)
{
    void *part = tg_realloc(NULL, count, element_bytes); /* A message is not aligned. */
    int status = 0;
    for (uint32_t rank = 1; rank < team_place(team)->size && status == 0; rank++) {
        status = receive(team, rank, part, count * element_bytes, err);
        if (status == 0)
            fold(total, part, count);
    }
    free(part);
    return status;
}

int collective_reduce(struct team *team, void *values, size_t count, size_t element_bytes,
                      collective_fold *fold, struct tg_error *err)
{
    if (team_place(team)->rank != 0)
        team_send(team, 0, MESSAGE_COLLECTIVE, values, count * element_bytes);
    else if (gather(team, values, count, element_bytes, fold, err) < 0)
        return -1;
    return collective_broadcast(team, values, count * element_bytes, err);
}

int collective_average(struct team *team, float *values, size_t count, struct tg_error *err)
{
    if (collective_reduce(team, values, count, sizeof *values, collective_add_floats, err) < 0)
        return -1;
    float members = (float)team_place(team)->size;
    for (size_t i = 0; i < count; i++)
        values[i] /= members;
    return 0;
}
