#include "daemon/server/learning/policy_tuner.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/units.h"
#include "daemon/server/child.h"
#include "daemon/server/learning/policy_stack.h"
#include "policies/shape.h"

enum {
    TIMEOUT_S = 3600
};

static const char tuned_path[] = "tuned.policy";

struct words {
    TG_ARRAY(const char *) list;
    struct tg_arena arena;
};

static void add_option(struct words *words, const char *option, const char *value)
{
    TG_PUSH(&words->list, option);
    TG_PUSH(&words->list, value);
}

static bool are_alike(const Triga__Device *a, const Triga__Device *b)
{
    return strcmp(a->type, b->type) == 0 && strcmp(a->model, b->model) == 0;
}

/* How many of the node's devices are like this one; 0 if an earlier one speaks for it. */
static size_t count_alike(const Triga__NodeInfo *info, size_t index)
{
    size_t count = 0;
    for (size_t i = 0; i < info->n_devices; i++) {
        if (!are_alike(info->devices[i], info->devices[index]))
            continue;
        if (i < index)
            return 0;
        count++;
    }
    return count;
}

/* A comma would end the field. */
static void add_field(struct tg_buffer *spec, const char *key, const char *value)
{
    if (*value)
        tg_buffer_printf(spec, ",%s=", key);
    for (size_t i = 0; value[i] && i < SHAPE_NAME_BYTES - 1; i++)
        tg_buffer_append(spec, value[i] == ',' ? " " : &value[i], 1);
}

/* Jobs may have asked for any of this. Labels beyond what a shape holds are left out. */
static void describe_host(struct tg_buffer *spec, const Triga__NodeInfo *info)
{
    add_field(spec, "node", info->name);
    if (info->memory_bytes > 0)
        tg_buffer_printf(spec, ",mem=%" PRIu64 "B", info->memory_bytes);
    size_t label_bytes = 0;
    for (size_t i = 0; i < info->n_labels; i++) {
        label_bytes += strlen(info->labels[i]) + 1;
        if (label_bytes < SHAPE_LABELS_BYTES)
            add_field(spec, "label", info->labels[i]);
    }
}

static void describe_devices(struct tg_buffer *spec, const Triga__Device *device, size_t count)
{
    tg_buffer_printf(spec, ",%s=%zu", device->type, count);
    add_field(spec, "model", device->model);
    if (device->memory_bytes > 0)
        tg_buffer_printf(spec, ",%smem=%" PRIu64 "B", device->type, device->memory_bytes);
    if (device->speed > 0)
        tg_buffer_printf(spec, ",speed=%g", device->speed);
}

/* A simulated node has one kind of device, so further kinds become nodes of their own. */
static void add_node(struct words *words, const Triga__NodeInfo *info)
{
    for (size_t i = 0; i == 0 || i < info->n_devices; i++) {
        size_t count = info->n_devices ? count_alike(info, i) : 0;
        if (i > 0 && count == 0)
            continue;
        struct tg_buffer spec = {0};
        tg_buffer_printf(&spec, "1:cpu=%g", i == 0 ? (double)info->cpus : 0.001);
        describe_host(&spec, info);
        if (count > 0)
            describe_devices(&spec, info->devices[i], count);
        else
            add_field(&spec, "model", info->cpu_model);
        add_option(words, "--nodes", tg_arena_strdup(&words->arena, spec.data));
        tg_buffer_fini(&spec);
    }
}

static int adopt(struct scheduler *scheduler, struct tg_error *err)
{
    struct tg_buffer file = {0};
    int status = tg_read_file(tuned_path, TG_MIB, &file, err);
    if (status == 0)
        status = policy_stack_push(scheduler, "rl", "tuned", tg_buffer_text(&file), err);
    tg_buffer_fini(&file);
    return status;
}

static int take_verdict(struct scheduler *scheduler, const char *text, struct tg_error *err)
{
    Triga__PolicyStatus__Tuning *tuning = scheduler->tuner.latest;
    json_t *verdict = json_loads(text, 0, NULL);
    json_int_t jobs = 0;
    const char *note = "";
    int status =
        json_unpack(verdict, "{s:b, s:I, s:F, s:F, s:s}", "won", &tuning->won, "jobs", &jobs,
                    "serving_s", &tuning->serving_s, "tuned_s", &tuning->tuned_s, "note", &note);
    tuning->jobs = (uint64_t)jobs;
    tuning->note = tg_arena_strdup(&scheduler->tuner.arena, note);
    json_decref(verdict);
    if (status < 0)
        return tg_fail(err, EPROTO, "triga-sim gave no verdict; install it with this trigad");
    return tuning->won ? adopt(scheduler, err) : 0;
}

static void conclude(struct scheduler *scheduler, const char *failure)
{
    struct policy_tuner *tuner = &scheduler->tuner;
    tuner->child = NULL;
    tuner->latest->running = false;
    if (failure)
        tuner->latest->failure = tg_arena_strdup(&tuner->arena, failure);
    unlink(tuned_path);
    waiting_touch(&scheduler->waiting, TUNER_TOPIC);
}

/* A refusal, such as of a short history, is clearest in triga-sim's own words. */
static void conclude_in_trouble(struct scheduler *scheduler, const struct child_outcome *outcome)
{
    json_t *report = json_loads(outcome->output, 0, NULL);
    const char *refusal = json_string_value(json_object_get(report, "error"));
    conclude(scheduler, refusal ? refusal : outcome->trouble);
    json_decref(report);
}

static void finished(void *context, const struct child_outcome *outcome)
{
    struct scheduler *scheduler = context;
    struct tg_error err;
    scheduler_advance_clock(scheduler);
    if (outcome->trouble)
        conclude_in_trouble(scheduler, outcome);
    else
        conclude(scheduler,
                 take_verdict(scheduler, outcome->output, &err) < 0 ? err.message : NULL);
}

static struct child *start_child(struct scheduler *scheduler, uv_loop_t *loop, struct tg_error *err)
{
    struct words words = {0};
    struct store_policy serving;
    policy_stack_find(scheduler, 0, &serving, &words.arena);
    char *program = tg_sibling_program("triga-sim");
    add_option(&words, program, "tune");
    add_option(&words, "--json", STORE_FILE_NAME);
    add_option(&words, "--serving", serving.file ? "/dev/stdin" : serving.name);
    add_option(&words, "--out", tuned_path);
    for (const struct node *node = scheduler->nodes.by_name; node; node = node->hh.next)
        add_node(&words, node->info);
    TG_PUSH(&words.list, NULL);

    struct child_plan plan = {
        .argv = words.list.items,
        .input = serving.file,
        .timeout_s = TIMEOUT_S,
        .is_background = true,
        .finished = finished,
        .context = scheduler,
    };
    struct child *child = child_start(loop, &plan, err);
    free(program);
    TG_ARRAY_FREE(&words.list);
    tg_arena_fini(&words.arena);
    return child;
}

int policy_tuner_start(struct scheduler *scheduler, uv_loop_t *loop, struct tg_error *err)
{
    struct policy_tuner *tuner = &scheduler->tuner;
    if (tuner->child)
        return 0;
    if (!scheduler->nodes.by_name)
        return tg_fail(err, EINVAL, "the cluster has no nodes to tune for; add one first");
    tuner->child = start_child(scheduler, loop, err);
    if (!tuner->child)
        return -1;
    tg_arena_fini(&tuner->arena);
    tuner->latest = message_new(&tuner->arena, &triga__policy_status__tuning__descriptor);
    tuner->latest->running = true;
    return 0;
}

void policy_tuner_abort(struct scheduler *scheduler, const char *why)
{
    if (!scheduler->tuner.child)
        return;
    child_abort(scheduler->tuner.child);
    conclude(scheduler, why);
}

void policy_tuner_fini(struct policy_tuner *tuner)
{
    tg_arena_fini(&tuner->arena);
}
