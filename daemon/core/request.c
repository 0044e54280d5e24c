#include "daemon/core/request.h"

#include <assert.h>
#include <math.h>

#include "common/macros.h"

/* Rough sizes come four to an octave, and one to an octave once there are this many requests. */
enum {
    MANY_REQUESTS = 256
};

/* A simulated board runs about 300,000 cycles a second, and a real one 300 million. */
static const double simulation_cost = 1000;

static size_t key_size(size_t option_count)
{
    return sizeof(struct request_key) + option_count * sizeof(struct shape);
}

static void copy_text(char *to, const char *from, size_t size)
{
    memcpy(to, from, strnlen(from, size - 1));
}

/* Keys are compared as bytes, so padding and what follows a string must stay zero. */
static void copy_shape(struct shape *zeroed, const struct shape *shape)
{
    zeroed->memory_bytes = shape->memory_bytes;
    zeroed->device_memory_bytes = shape->device_memory_bytes;
    zeroed->cpu_milli = shape->cpu_milli;
    zeroed->device_milli = shape->device_milli;
    zeroed->expected_us = shape->expected_us;
    zeroed->simulated = shape->simulated;
    zeroed->span = shape->span;
    copy_text(zeroed->device_type, shape->device_type, sizeof shape->device_type);
    copy_text(zeroed->model, shape->model, sizeof shape->model);
    copy_text(zeroed->node, shape->node, sizeof shape->node);
    copy_text(zeroed->labels, shape->labels, sizeof shape->labels);
}

static unsigned hash_key(const struct request_key *key)
{
    uint64_t hash = key->user + key->cast;
    for (const struct shape *shape = key->options; shape < key->options + key->option_count;
         shape++) {
        const char *texts[] = {shape->device_type, shape->model, shape->node, shape->labels};
        hash = tg_mix64(hash + shape->memory_bytes) + shape->device_memory_bytes;
        hash = tg_mix64(hash + shape->cpu_milli) + shape->device_milli;
        hash = tg_mix64(hash) + shape->expected_us;
        for (size_t i = 0; i < TG_COUNT(texts); i++)
            hash = signature_hash(hash, texts[i], strlen(texts[i]));
    }
    return (unsigned)hash;
}

/* Takes the key. A new request has no rough one yet. */
static struct request *intern(struct requests *requests, struct request_key *key)
{
    size_t size = key_size(key->option_count);
    unsigned hash = hash_key(key);
    struct request *request;
    HASH_FIND_BYHASHVALUE(hh, requests->table, key, size, hash, request);
    if (request) {
        free(key);
    } else {
        request = TG_NEW(struct request);
        request->key = key;
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, requests->table, key, size, hash, request);
    }
    request->references++;
    return request;
}

/* Keeps the highest bits. */
static uint64_t round_down(uint64_t amount, int bits)
{
    int dropped = amount >> bits ? 64 - bits - __builtin_clzll(amount) : 0;
    return amount >> dropped << dropped;
}

static uint32_t round_milli_down(uint32_t milli, int bits)
{
    return (uint32_t)(milli < SHAPE_WHOLE ? round_down(milli, bits)
                                          : round_down(milli / SHAPE_WHOLE, bits) * SHAPE_WHOLE);
}

static struct request_key *rough_key(const struct request *request, const struct cluster *cluster,
                                     int bits)
{
    struct request_key *key = tg_memdup(request->key, key_size(request->key->option_count));
    key->is_hopeless = true;
    TG_FOREACH (choice, &request->choices)
        if (choice->possible || demand_is_known_to_fit(&choice->demand, cluster))
            key->is_hopeless = false;

    for (struct shape *shape = key->options; shape < key->options + key->option_count; shape++) {
        /* Fewer parts would each need more of the rest. */
        if (shape->span)
            continue;
        shape->memory_bytes = round_down(shape->memory_bytes, bits);
        shape->device_memory_bytes = round_down(shape->device_memory_bytes, bits);
        shape->cpu_milli = round_milli_down(shape->cpu_milli, bits);
        shape->device_milli = round_milli_down(shape->device_milli, bits);
    }
    return key;
}

static void add_common(struct requests *requests, struct request *rough)
{
    struct request_key *key = tg_memdup(rough->key, key_size(rough->key->option_count));
    key->user = CORE_ANY_USER;
    rough->common = intern(requests, key);
}

static void add_rough(struct requests *requests, const struct cluster *cluster,
                      struct request *request)
{
    request_update(request, cluster);
    int bits = HASH_COUNT(requests->table) > MANY_REQUESTS ? 1 : 3;
    request->rough = intern(requests, rough_key(request, cluster, bits));
    if (request->rough == request)
        request->references--;
    if (!request->rough->common)
        add_common(requests, request->rough);
}

struct request *request_get(struct requests *requests, const struct cluster *cluster,
                            const struct core_job *job)
{
    struct request_key *key = tg_calloc(1, key_size(job->option_count));
    key->user = job->user;
    key->option_count = (uint16_t)job->option_count;
    key->cast = cast_hash(job);
    for (size_t i = 0; i < job->option_count; i++)
        copy_shape(&key->options[i], &job->options[i]);

    struct request *request = intern(requests, key);
    if (request->rough)
        return request;
    if (job->role_count == 0) {
        add_rough(requests, cluster, request);
        return request;
    }
    request->cast = cast_create(job, request->key->options);
    request->rough = request;
    request->common = request;
    return request;
}

static void destroy(struct requests *requests, struct request *request)
{
    assert(requests->table);
    HASH_DEL(requests->table, request);
    TG_ARRAY_FREE(&request->choices);
    TG_ARRAY_FREE(&request->targets);
    free(request->cast);
    free(request->key);
    free(request);
}

void request_drop(struct requests *requests, struct request *request)
{
    while (request && --request->references == 0) {
        struct request *rough = request->rough == request ? NULL : request->rough;
        struct request *common = request->common == request ? NULL : request->common;
        destroy(requests, request);
        if (common && --common->references == 0)
            destroy(requests, common);
        request = rough;
    }
}

static void add_choices(struct request *request, struct pool *pool)
{
    const struct request_key *key = request->key;
    uint32_t count = request->cast ? request->cast->roles->spec.option_count : key->option_count;
    for (uint32_t option = 0; option < count; option++) {
        const struct shape *shape = &key->options[option];
        struct choice choice = {.option = option};
        if (!demand_init(&choice.demand, shape, key->user, pool))
            continue;
        choice.demand.cast = request->cast;
        TG_PUSH(&request->choices, choice);
        TG_PUSH(
            &request->targets,
            (struct cost_target){
                .type = pool->type,
                .model = pool->model,
                .key = pool->key,
                .simulated = pool->simulated,
                .cpu_milli = pool->is_cpu ? choice.demand.milli : shape->cpu_milli,
                .device_milli = pool->is_cpu ? 0 : choice.demand.milli,
                .memory_bytes = shape->memory_bytes,
                .expected_s = shape->expected_us / 1e6 * (pool->simulated ? simulation_cost : 1),
            });
    }
}

static bool fits(const struct demand *demand, const struct cluster *cluster, enum horizon horizon)
{
    return place_exists(cluster, &(struct search){.demand = demand, .horizon = horizon});
}

bool demand_is_known_to_fit(const struct demand *demand, const struct cluster *cluster)
{
    return fits(demand, cluster, HORIZON_KNOWN);
}

/* So that policies plan for the role and not for one member. Some may lie in other pools. */
static void widen_to_role(struct demand *demand, const struct cost_target *member)
{
    uint64_t milli = demand->pool->is_cpu ? member->cpu_milli : member->device_milli;
    uint64_t slots = TG_MAX(demand->pool->milli[HORIZON_EMPTY] / milli, 1U);
    demand->milli = (uint32_t)(milli * TG_MIN(slots, demand->cast->roles->spec.least));
}

void request_update(struct request *request, const struct cluster *cluster)
{
    if (request->layout_version == cluster->layout_version)
        return;
    request->layout_version = cluster->layout_version;
    while (request->pools_seen < cluster->pools.count)
        add_choices(request, cluster->pools.items[request->pools_seen++]);

    for (size_t i = 0; i < request->choices.count; i++) {
        struct choice *choice = &request->choices.items[i];
        if (request->cast)
            widen_to_role(&choice->demand, &request->targets.items[i]);
        choice->possible = fits(&choice->demand, cluster, HORIZON_EMPTY);
        request->targets.items[i].speed = choice->demand.pool->speed;
        request->targets.items[i].watts = choice->demand.pool->watts;
    }
}

/* For a demand that lies on one node. */
static bool has_room_at(struct choice *choice, size_t leaf)
{
    const struct demand *demand = &choice->demand;
    const struct pool *pool = demand->pool;
    bool has_room = room_covers(room_tree_get(&pool->trees[HORIZON_NOW], leaf), &demand->part) &&
                    demand_accepts(demand, pool->nodes.items[leaf]) &&
                    node_admits(pool->nodes.items[leaf], demand->user);
    if (has_room)
        choice->roomy_leaf = (uint32_t)leaf;
    return has_room;
}

static bool has_room_anywhere(struct choice *choice)
{
    const struct room_tree *tree = &choice->demand.pool->trees[HORIZON_NOW];
    size_t leaf = room_tree_find(tree, &choice->demand.part, 0);
    while (leaf != ROOM_NONE && !has_room_at(choice, leaf))
        leaf = room_tree_find(tree, &choice->demand.part, leaf + 1);
    return leaf != ROOM_NONE;
}

/* Once it has been blocked, only the nodes that have gained room since can have enough. */
static bool has_gained_room(struct choice *choice)
{
    const struct pool *pool = choice->demand.pool;
    for (uint64_t gain = pool->gains; gain-- > choice->blocked_gains;)
        if (has_room_at(choice, pool->recent[gain % POOL_RECENT]))
            return true;
    return false;
}

static bool find_room(struct choice *choice, const struct cluster *cluster)
{
    const struct demand *demand = &choice->demand;
    if (demand->parts > 1 || demand->cast)
        return fits(demand, cluster, HORIZON_NOW);
    if (choice->has_room && has_room_at(choice, choice->roomy_leaf))
        return true;
    if (choice->was_blocked && demand->pool->gains - choice->blocked_gains <= POOL_RECENT)
        return has_gained_room(choice);
    return *demand->shape->node ? fits(demand, cluster, HORIZON_NOW) : has_room_anywhere(choice);
}

bool choice_has_room(struct choice *choice, const struct cluster *cluster)
{
    if (choice->room_version == cluster->version)
        return choice->has_room;
    choice->has_room = choice->possible && find_room(choice, cluster);
    choice->room_version = cluster->version;
    if (!choice->has_room) {
        choice->was_blocked = true;
        choice->blocked_gains = choice->demand.pool->gains;
    }
    return choice->has_room;
}

bool request_has_room(struct request *request, const struct cluster *cluster)
{
    request_update(request, cluster);
    TG_FOREACH (choice, &request->choices)
        if (choice_has_room(choice, cluster))
            return true;
    return false;
}

bool choice_has_open_room(struct choice *choice, const struct cluster *cluster,
                          const struct holds *holds)
{
    if (choice->open_room_version == cluster->version)
        return choice->has_open_room;
    struct search search = {
        .demand = &choice->demand,
        .horizon = HORIZON_NOW,
        .latest_end = INFINITY,
        .holds = holds->items,
        .hold_count = holds->count,
    };
    choice->has_open_room = place_exists(cluster, &search);
    choice->open_room_version = cluster->version;
    return choice->has_open_room;
}

bool request_has_open_room(struct request *request, const struct cluster *cluster,
                           const struct holds *holds)
{
    request_update(request, cluster);
    TG_FOREACH (choice, &request->choices)
        if (choice_has_room(choice, cluster) && choice_has_open_room(choice, cluster, holds))
            return true;
    return false;
}
