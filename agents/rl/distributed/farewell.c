#include "agents/rl/distributed/farewell.h"

#include "agents/rl/distributed/place.h"

/* Not errno's values, which may differ between hosts. */
enum {
    FAILED,
    FINISHED,
    EVICTED,
    BEREFT,
};

static uint64_t name_cause(const struct tg_error *cause)
{
    if (!cause || cause->code == TEAM_FINISHED)
        return FINISHED;
    if (cause->code == TEAM_EVICTED)
        return EVICTED;
    return cause->code == TEAM_LOST ? BEREFT : FAILED;
}

void farewell_send(struct link *link, const struct tg_error *cause)
{
    struct tg_buffer contents = {0};
    wire_put_count(&contents, name_cause(cause));
    tg_buffer_printf(&contents, "%s", cause ? cause->message : "it has finished");
    link_send(link, MESSAGE_FAREWELL, contents.data, contents.size);
    tg_buffer_fini(&contents);
}

int farewell_read(struct wire contents, struct tg_error *err)
{
    static const int codes[] = {
        [FAILED] = TEAM_FAILED,
        [FINISHED] = TEAM_FINISHED,
        [EVICTED] = TEAM_EVICTED,
        [BEREFT] = TEAM_LOST,
    };
    uint64_t cause = wire_get_count(&contents);
    return tg_fail(err, codes[cause <= BEREFT ? cause : FAILED], "%.*s", (int)contents.size,
                   contents.data);
}
