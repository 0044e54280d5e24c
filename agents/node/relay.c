#include "agents/node/relay.h"

#include "common/macros.h"

enum {
    RETRY_MS = 250
};

struct relay {
    struct errand errand;
    struct errands *errands;
    struct shepherd *shepherd; /* NULL once the relay is to be freed */
    uint64_t attempt;
    bool asked;
    uint64_t offset;

    Triga__Input *input;
    struct tg_arena arena;
};

static void fetch(struct errand *errand)
{
    struct relay *relay = TG_CONTAINER(errand, struct relay, errand);
    Triga__ReadInput question = TRIGA__READ_INPUT__INIT;
    question.attempt = relay->attempt;
    question.offset = relay->offset;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.body_case = TRIGA__REQUEST__BODY_READ_INPUT;
    request.read_input = &question;

    /* After an error the task must not see an end that its input never had. If the daemon has
     * given the attempt up, a Stop is on its way. */
    for (relay->input = NULL; !relay->input;) {
        struct tg_error err;
        tg_arena_fini(&relay->arena);
        Triga__Reply *reply = client_call(errand_client(errand), &request, &relay->arena, &err);
        if (!reply && !errand_pause(errand, RETRY_MS))
            return;
        if (reply && (reply->input->data.len > 0 || reply->input->end))
            relay->input = reply->input;
    }
}

static void pass_on(struct errand *errand)
{
    struct relay *relay = TG_CONTAINER(errand, struct relay, errand);
    if (!relay->shepherd) {
        relay_destroy(relay);
        return;
    }
    /* The end is asked for once more by itself, which tells the daemon that the data arrived. */
    relay->input->end = relay->input->data.len == 0;

    Triga__ShepherdOrder__Piece piece = TRIGA__SHEPHERD_ORDER__PIECE__INIT;
    piece.offset = relay->offset;
    piece.input = relay->input;
    Triga__ShepherdOrder order = TRIGA__SHEPHERD_ORDER__INIT;
    order.attempt = relay->attempt;
    order.body_case = TRIGA__SHEPHERD_ORDER__BODY_INPUT;
    order.input = &piece;
    shepherd_send(relay->shepherd, &order);
    tg_arena_fini(&relay->arena);
}

struct relay *relay_create(struct errands *errands, uint64_t attempt, struct shepherd *shepherd)
{
    struct relay *relay = TG_NEW(struct relay);
    relay->errand.run = fetch;
    relay->errand.done = pass_on;
    relay->errands = errands;
    relay->shepherd = shepherd;
    relay->attempt = attempt;
    return relay;
}

void relay_destroy(struct relay *relay)
{
    if (!relay)
        return;
    relay->shepherd = NULL;
    if (relay->errand.runner) {
        errand_cancel(&relay->errand);
        return;
    }
    tg_arena_fini(&relay->arena);
    free(relay);
}

void relay_want(struct relay *relay, uint64_t offset)
{
    if (relay->errand.runner || (relay->asked && offset == relay->offset))
        return;
    relay->asked = true;
    relay->offset = offset;
    errand_start(relay->errands, &relay->errand);
}
