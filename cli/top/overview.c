#include "cli/top/overview.h"

#include <math.h>

#include "cli/describe.h"
#include "cli/describe_node.h"
#include "cli/remote.h"
#include "common/clock.h"

enum {
    MOST_JOBS = 200 /* in each list */
};

struct overview *overview_take(const struct cli *cli, struct tg_error *err)
{
    struct cli asker = *cli;
    asker.arena = (struct tg_arena){0};
    Triga__ShowOverview query = TRIGA__SHOW_OVERVIEW__INIT;
    query.most_jobs = MOST_JOBS;
    const Triga__Reply *reply =
        remote_call(&asker, REMOTE_REQUEST(OVERVIEW, .overview = &query), err);
    const Triga__NodeList *nodes = reply ? remote_nodes(&asker, err) : NULL;
    if (!nodes) {
        tg_arena_fini(&asker.arena);
        return NULL;
    }
    struct overview *overview = TG_NEW(struct overview);
    *overview = (struct overview){nodes, reply->overview, tg_monotonic_s(), asker.arena};
    return overview;
}

void overview_destroy(struct overview *overview)
{
    if (!overview)
        return;
    tg_arena_fini(&overview->arena);
    free(overview);
}

double overview_start_s(const struct overview *overview, size_t index)
{
    const Triga__Overview *jobs = overview->jobs;
    return index < jobs->n_expected_start_s ? jobs->expected_start_s[index] : NAN;
}

json_t *overview_json(const struct overview *overview, const char *server)
{
    const Triga__Overview *jobs = overview->jobs;
    json_t *nodes = json_array();
    for (size_t i = 0; i < overview->nodes->n_nodes; i++)
        json_array_append_new(nodes, describe_node_json(overview->nodes->nodes[i], server));
    json_t *running = json_array();
    for (size_t i = 0; i < jobs->n_running; i++)
        json_array_append_new(running, describe_listed_json(jobs->running[i], 0, NAN));
    json_t *queued = json_array();
    for (size_t i = 0; i < jobs->n_queued; i++) {
        size_t position = i < jobs->n_expected_start_s ? i + 1 : 0;
        json_array_append_new(
            queued, describe_listed_json(jobs->queued[i], position, overview_start_s(overview, i)));
    }

    json_t *json = json_object();
    json_object_set_new(json, "server", tg_json_text(server));
    json_object_set_new(json, "policy", tg_json_text(jobs->policy));
    json_object_set_new(json, "running_jobs", json_integer((json_int_t)jobs->running_jobs));
    json_object_set_new(json, "queued_jobs", json_integer((json_int_t)jobs->queued_jobs));
    json_object_set_new(json, "nodes", nodes);
    json_object_set_new(json, "running", running);
    json_object_set_new(json, "queued", queued);
    return json;
}
