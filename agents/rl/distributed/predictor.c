#include "agents/rl/distributed/predictor.h"

#include "common/alloc.h"

struct predictor {
    struct team *team;
    struct network_pass *pass;
    size_t env_count;
    size_t request_floats;
    size_t answer_floats;
    size_t capacity;

    size_t count;    /* of requests */
    uint32_t *ranks; /* of their senders; 0, which has no link to itself, if forgotten */
    float *inputs;
    float *outputs;
};

struct predictor *predictor_create(struct team *team, const struct network *network,
                                   size_t env_count, size_t capacity)
{
    struct predictor *predictor = TG_NEW(struct predictor);
    predictor->team = team;
    predictor->pass = network_pass_create(network, capacity * env_count);
    predictor->env_count = env_count;
    predictor->request_floats = env_count * network->shape.widths[0];
    predictor->answer_floats = env_count * network_output_count(&network->shape);
    predictor->capacity = capacity;
    predictor->ranks = tg_calloc(capacity, sizeof(uint32_t));
    predictor->inputs = tg_calloc(capacity * predictor->request_floats, sizeof(float));
    predictor->outputs = tg_calloc(capacity * predictor->answer_floats, sizeof(float));
    return predictor;
}

void predictor_destroy(struct predictor *predictor)
{
    if (!predictor)
        return;
    network_pass_destroy(predictor->pass);
    free(predictor->ranks);
    free(predictor->inputs);
    free(predictor->outputs);
    free(predictor);
}

int predictor_take(struct predictor *predictor, uint32_t rank, struct wire request,
                   struct tg_error *err)
{
    size_t floats = predictor->request_floats;
    wire_get_floats(&request, predictor->inputs + predictor->count * floats, floats);
    if (team_check_spent(&request, rank, err) < 0)
        return -1;
    predictor->ranks[predictor->count++] = rank;
    if (predictor->count == predictor->capacity)
        predictor_flush(predictor);
    return 0;
}

void predictor_flush(struct predictor *predictor)
{
    if (predictor->count == 0)
        return;
    size_t floats = predictor->answer_floats;
    network_forward(predictor->pass, predictor->inputs, predictor->count * predictor->env_count,
                    predictor->outputs);
    for (size_t i = 0; i < predictor->count; i++)
        team_send(predictor->team, predictor->ranks[i], MESSAGE_OUTPUTS,
                  predictor->outputs + i * floats, floats * sizeof(float));
    predictor->count = 0;
}

void predictor_forget(struct predictor *predictor, uint32_t rank)
{
    for (size_t i = 0; i < predictor->count; i++) {
        if (predictor->ranks[i] == rank)
            predictor->ranks[i] = 0;
    }
}

int predictor_ask(struct team *team, const struct network_shape *shape, const float *inputs,
                  size_t count, float *outputs, struct tg_error *err)
{
    struct wire answer;
    team_send(team, 0, MESSAGE_INPUTS, inputs, count * shape->widths[0] * sizeof *inputs);
    if (team_receive(team, 0, MESSAGE_OUTPUTS, &answer, err) < 0)
        return -1;
    wire_get_floats(&answer, outputs, count * network_output_count(shape));
    return team_check_spent(&answer, 0, err);
}
