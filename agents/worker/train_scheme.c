#include "agents/worker/train_scheme.h"

#include <errno.h>
#include <string.h>

#include "agents/worker/option_values.h"
#include "common/alloc.h"

enum {
    MOST_COUNT = 256, /* Rank 0 has a socket for each, and usually may have 1,024 files. */
    DEFAULT_LINK_TIMEOUT_S = 300,
};

enum {
    LEARNERS = FIRST_SCHEME_OPTION,
    ASYNC,
    ACTORS,
    INT8,
    PREDICTOR,
    PREDICTOR_BATCH,
    LINK_TIMEOUT,
};

const struct tg_option scheme_options[] = {
    {LEARNERS, "learners", "COUNT", "train as a gang of learners that take each step together", 0},
    {ASYNC, "async", NULL, "let each learner go at its own pace; COUNT may then be as in 2..8", 0},
    {ACTORS, "actors", "COUNT", "have actors play for one learner; 2..8 may grow and shrink", 0},
    {INT8, "int8", NULL, "actors get the policy, and run it, in 8-bit integers", 0},
    {PREDICTOR, "predictor", NULL, "the learner runs the policy for the actors, in batches", 0},
    {PREDICTOR_BATCH, "predictor-batch", "N", "the same, for at most N actors at once", 0},
    {LINK_TIMEOUT, "link-timeout", "TIME", "how long members wait for one another (default 5m)", 0},
    {0},
};

static int parse_members(const char *text, struct scheme *scheme, struct tg_error *err)
{
    const char *dots = strstr(text, "..");
    char *least = tg_memdup(text, dots ? (size_t)(dots - text) : strlen(text));
    const char *most = dots ? dots + 2 : text;
    bool is_valid = parse_small_count(least, 1, MOST_COUNT, &scheme->least, err) == 0 &&
                    parse_small_count(most, scheme->least, MOST_COUNT, &scheme->most, err) == 0;
    free(least);
    if (!is_valid)
        return tg_fail(err, EINVAL, "'%.100s' is not a count from 1 to %d, or a range such as 2..8",
                       text, MOST_COUNT);
    return 0;
}

int scheme_take_option(struct scheme_request *request, int id, const char *value,
                       struct tg_error *err)
{
    struct scheme *scheme = &request->scheme;
    switch (id) {
    case LEARNERS:
        request->has_learners = true;
        return parse_members(value, scheme, err);
    case ACTORS:
        request->has_actors = true;
        return parse_members(value, scheme, err);
    case ASYNC:
        request->is_async = true;
        return 0;
    case INT8:
        scheme->is_int8 = true;
        return 0;
    case PREDICTOR:
        if (scheme->predictor_batch == 0)
            scheme->predictor_batch = MOST_COUNT;
        return 0;
    case PREDICTOR_BATCH:
        return parse_small_count(value, 1, MOST_COUNT, &scheme->predictor_batch, err);
    default:
        return parse_interval(value, &request->link_timeout_s, err);
    }
}

static const char *find_conflict(const struct scheme_request *request)
{
    const struct scheme *scheme = &request->scheme;
    if (request->has_learners && request->has_actors)
        return "actors play for one learner, so give --learners or --actors, not both";
    if (request->is_async && !request->has_learners)
        return "--async is for several learners; add --learners COUNT";
    if (request->has_learners && !request->is_async && scheme->least < scheme->most)
        return "synchronous learners cannot come and go; give one number, or add --async";
    if ((scheme->is_int8 || scheme->predictor_batch > 0) && !request->has_actors)
        return "--int8 and --predictor are for actors; add --actors COUNT";
    if (scheme->is_int8 && scheme->predictor_batch > 0)
        return "with --predictor the actors run no policy, so leave out --int8";
    if (request->link_timeout_s > 0 && !request->has_learners && !request->has_actors)
        return "--link-timeout is for a gang; add --learners or --actors";
    return NULL;
}

int scheme_settle(struct scheme_request *request, struct tg_error *err)
{
    const char *conflict = find_conflict(request);
    if (conflict)
        return tg_fail(err, EINVAL, "%s", conflict);
    if (request->has_actors)
        request->scheme.kind = SCHEME_ACTORS;
    if (request->has_learners)
        request->scheme.kind = request->is_async ? SCHEME_ASYNCHRONOUS : SCHEME_SYNCHRONOUS;
    if (request->link_timeout_s == 0)
        request->link_timeout_s = DEFAULT_LINK_TIMEOUT_S;
    return 0;
}

/* Otherwise rank 0 is one of those that are counted. */
static bool has_leader(const struct scheme *scheme)
{
    return scheme->kind != SCHEME_SYNCHRONOUS;
}

uint32_t scheme_least_members(const struct scheme *scheme)
{
    return scheme->least + has_leader(scheme);
}

uint32_t scheme_most_members(const struct scheme *scheme)
{
    return scheme->most + has_leader(scheme);
}

const char *scheme_role(const struct scheme *scheme, uint32_t rank)
{
    if (scheme->kind == SCHEME_ACTORS && rank > 0)
        return "actor";
    return scheme->kind == SCHEME_ASYNCHRONOUS && rank == 0 ? "keeper" : "learner";
}

static json_t *describe_role(const char *name, uint32_t least, uint32_t most)
{
    return json_pack("{s:s, s:i, s:i}", "name", name, "least", (int)least, "most", (int)most);
}

json_t *scheme_roles(const struct scheme *scheme)
{
    json_t *roles = json_array();
    if (has_leader(scheme))
        json_array_append_new(roles, describe_role(scheme_role(scheme, 0), 1, 1));
    json_array_append_new(roles,
                          describe_role(scheme_role(scheme, 1), scheme->least, scheme->most));
    return roles;
}

void scheme_describe(const struct scheme *scheme, struct tg_buffer *text)
{
    if (scheme->kind == SCHEME_SYNCHRONOUS)
        tg_buffer_printf(text, " --learners %u", scheme->most);
    else if (scheme->kind != SCHEME_NONE)
        tg_buffer_printf(text, scheme->kind == SCHEME_ACTORS ? " --actors" : " --async");
}
