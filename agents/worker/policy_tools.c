/* `triga eval` and `triga export`: a saved policy, back in its environment. */
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "agents/rl/evaluation.h"
#include "agents/rl/policy_file.h"
#include "agents/worker/policy_export.h"
#include "agents/worker/policy_forms.h"
#include "agents/worker/tensor_model.h"
#include "agents/worker/tools.h"
#include "agents/worker/option_values.h"
#include "common/fs.h"
#include "common/json.h"
#include "common/options.h"
#include "common/text.h"
#include "common/units.h"

#define MAX_MODEL_BYTES (256 * TG_MIB)

enum {
    ENV_ARGS = 1,
    JSON,
    EPISODES,
    SEED,
    EPISODE_STEPS,
    ON,
    AS,
    TICKS,
    OUT,
};

static const struct tg_option shared_options[] = {
    {ENV_ARGS, "env-args", "TEXT", "for the environment (default: those it was trained with)", 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_option eval_options[] = {
    {EPISODES, "episodes", "N", "how many to play (default 100)", 0},
    {SEED, "seed", "N", "the same seed gives the same episodes (default 1)", 0},
    {EPISODE_STEPS, "episode-steps", "N", "give up on a longer episode (default 100000)", 0},
    {ON, "on", "TYPE", "where a .tflite runs: cpu (the default), gpu or fpga", 0},
    {AS, "as", "FORMS", FORMS_HELP, 0},
    {TICKS, "ticks", "N", TICKS_HELP, 0},
    {0},
};

static const struct tg_option export_options[] = {
    {OUT, "out", "FILE", "where to write it (default: beside the policy, as a .tflite)", 0},
    {0},
};

static const struct tg_syntax eval_syntax = {
    .usage = "triga eval POLICY [ENV] [OPTIONS]",
    .summary = "Scores a policy on this machine, by playing its most likely actions.",
    .groups = {eval_options, shared_options},
    .details =
        "POLICY is a policy.triga, the folder that holds one, or a policy.tflite. ENV is as\n"
        "for train, and by default the one that it was trained on.\n\n"
        "Examples:\n"
        "  triga eval run gymnasium:CartPole-v1\n"
        "  triga eval run --as ternary,spiking\n"
        "  triga eval run/policy.tflite --on fpga",
};

static const struct tg_syntax export_syntax = {
    .usage = "triga export POLICY [ENV] [OPTIONS]",
    .summary = "Quantises a policy into a .tflite, as train does when it finishes.",
    .groups = {export_options, shared_options},
    .details = "It plays the environment for a moment, to find the ranges of its numbers.",
};

struct request {
    struct env_request env;
    struct evaluation_plan plan;
    struct forms_request forms;
    const char *device_type;
    const char *out;
    bool json;

    const char *path;
    struct policy *policy; /* One of these is loaded. */
    struct tensor_model *model;
    const struct env_type *type;
    struct tg_arena arena;
};

/* The name is how eval tells a model from a policy, and keeps a slip from replacing the policy. */
static int take_model_path(const char *text, const char **path, struct tg_error *err)
{
    *path = text;
    if (!tg_text_ends_with(text, ".tflite"))
        return tg_fail(err, EINVAL, "'%.200s' is not the name of a .tflite file", text);
    return 0;
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    switch (id) {
    case EPISODES:
        return parse_count(value, 1, INT32_MAX, &request->plan.episodes, err);
    case SEED:
        return parse_count(value, 0, MAX_COUNT, &request->plan.seed, err);
    case EPISODE_STEPS:
        return parse_count(value, 1, INT32_MAX, &request->plan.max_episode_steps, err);
    case ENV_ARGS:
        request->env.arguments = value;
        return 0;
    case ON:
        request->device_type = value;
        return 0;
    case AS:
        return forms_parse(&request->forms, value, err);
    case TICKS:
        return forms_parse_ticks(&request->forms, value, err);
    case OUT:
        return take_model_path(value, &request->out, err);
    default:
        request->json = true;
        return 0;
    }
}

static int load_model(struct request *request, struct env_request *origin, struct tg_error *err)
{
    if (forms_are_wanted(&request->forms) || request->forms.ticks > 0)
        return tg_fail(err, EINVAL, "--as and --ticks need the policy.triga, not its .tflite");
    request->model = tensor_model_create(request->path, request->device_type, NULL, err);
    if (!request->model)
        return -1;
    struct tg_buffer file = {0};
    int status = tg_read_file(request->path, MAX_MODEL_BYTES, &file, err);
    if (status == 0)
        policy_export_origin(&file, origin, &request->arena);
    tg_buffer_fini(&file);
    return status;
}

static int load_policy(struct request *request, struct env_request *origin, struct tg_error *err)
{
    struct stat info;
    if (request->device_type && strcasecmp(request->device_type, "cpu") != 0)
        return tg_fail(err, EINVAL, "--on %s needs the policy's .tflite", request->device_type);
    if (stat(request->path, &info) == 0 && S_ISDIR(info.st_mode))
        request->path = tg_arena_format(&request->arena, "%s/policy.triga", request->path);
    request->policy = policy_load(request->path, err);
    if (!request->policy) {
        err->code = EINVAL;
        return -1;
    }
    origin->name = request->policy->spec.name;
    origin->arguments = request->policy->spec.arguments;
    const struct network_shape *shape = &request->policy->network.shape;
    return forms_check(&request->forms, shape->activation, shape->layer_count - 1, err);
}

/* Loads the policy, and opens its environment. */
static int prepare(struct request *request, const struct tg_syntax *syntax, int argc, char **argv,
                   struct tg_error *err)
{
    int first = tg_parse_options(syntax, argc, argv, take_option, request, err);
    if (first < 0)
        return -1;
    if (argc - first < 1 || argc - first > 2)
        return tg_fail(err, EINVAL, "one policy is needed; the usage is: %s", syntax->usage);

    request->path = argv[first];
    bool is_model = syntax == &eval_syntax && tg_text_ends_with(request->path, ".tflite");
    struct env_request origin = {0};
    if ((is_model ? load_model : load_policy)(request, &origin, err) < 0)
        return -1;

    struct env_request *env = &request->env;
    env->name = argv[first + 1] ? argv[first + 1] : origin.name;
    env->recorded = !argv[first + 1];
    if (!env->name)
        return tg_fail(err, EINVAL, "%s does not name its environment; add it", request->path);
    if (!env->arguments && !argv[first + 1])
        env->arguments = origin.arguments;
    if (env->arguments && !*env->arguments)
        env->arguments = NULL;
    request->type = env_open(env, err);
    return request->type ? 0 : -1;
}

static void request_fini(struct request *request)
{
    env_close(request->type);
    tensor_model_destroy(request->model);
    policy_destroy(request->policy);
    tg_arena_fini(&request->arena);
}

static int act_by_model(void *context, const float *observation, float *action,
                        struct tg_error *err)
{
    const struct request *request = context;
    struct tensor_model *model = request->model;
    const struct action_space *space = &request->type->spec.actions;
    size_t last = model->graph->output_count - 1;
    memcpy(model->input, observation, infer_tensor_bytes(model->graph->input));
    if (tensor_model_run(model, err) < 0)
        return -1;
    for (size_t i = 0; i < action_width(space); i++)
        action[i] = (float)infer_real(model->graph->outputs[last], model->outputs[last], i);
    if (space->kind == ACTION_DISCRETE && (*action < 0 || *action >= (float)space->size))
        return tg_fail(err, EINVAL, "the model chose action %g, which %s lacks", *action,
                       request->env.name);
    return 0;
}

static int evaluate_model(struct request *request, struct evaluation *result, struct tg_error *err)
{
    const struct env_spec *spec = &request->type->spec;
    const struct infer_graph *graph = request->model->graph;
    const struct infer_tensor *action = graph->outputs[graph->output_count - 1];
    bool is_choice = action->type == INFER_INT32 || action->type == INFER_INT64;
    if (graph->input->type != INFER_FLOAT32 ||
        infer_shape_count(&graph->input->shape) != spec->observation_size ||
        infer_shape_count(&action->shape) != action_width(&spec->actions) ||
        is_choice != (spec->actions.kind == ACTION_DISCRETE))
        return tg_fail(err, EINVAL, "%s does not fit the observations and actions of %s",
                       request->path, spec->name);
    return evaluate(act_by_model, request, request->type, &request->plan, result, err);
}

static bool is_simulated(const struct tensor_model *model)
{
    const struct infer_session *session = model ? model->session : NULL;
    return session && session->backend->figures &&
           session->backend->figures(session->engine).simulated;
}

static void print_evaluation(const struct request *request, const struct evaluation *result,
                             json_t *forms)
{
    const struct env_spec *spec = &request->type->spec;
    const char *device = request->model ? request->model->session->backend->device : "cpu";
    bool simulated = is_simulated(request->model);
    bool solved = result->mean >= spec->solved_return;
    if (request->json) {
        tg_json_print(
            json_pack("{s:o, s:I, s:I, s:f, s:f, s:f, s:f, s:b, s:s, s:b, s:O*}", "env",
                      tg_json_text(spec->name), "episodes", (json_int_t)request->plan.episodes,
                      "steps", (json_int_t)result->steps, "mean_return", result->mean, "std_return",
                      result->deviation, "min_return", result->least, "max_return", result->most,
                      "solved", solved, "device", device, "simulated", simulated, "forms", forms));
        return;
    }
    char *name = tg_text_printable(spec->name);
    printf("%s, on the %s%s: a mean return of %.2f over %llu episodes (deviation %.2f, from %g to "
           "%g)\n",
           name, simulated ? "simulated " : "", device, result->mean,
           (unsigned long long)request->plan.episodes, result->deviation, result->least,
           result->most);
    if (!isnan(spec->solved_return))
        printf("That %s the goal of %g.\n", solved ? "reaches" : "misses", spec->solved_return);
    if (forms)
        forms_print(forms, stdout);
    free(name);
}

int worker_eval(int argc, char **argv, struct tg_error *err)
{
    struct request request = {.plan = EVALUATION_DEFAULTS};
    struct evaluation result;
    int status = prepare(&request, &eval_syntax, argc, argv, err);
    if (status == 0 && request.model)
        status = evaluate_model(&request, &result, err);
    else if (status == 0)
        status = evaluate_policy(request.policy, request.type, &request.plan, &result, err);
    json_t *forms = NULL;
    if (status == 0 && forms_are_wanted(&request.forms)) {
        forms = forms_evaluate(&request.forms, request.policy, request.type, &request.plan,
                               request.type->spec.solved_return, err);
        status = forms ? 0 : -1;
    }
    if (status == 0)
        print_evaluation(&request, &result, forms);
    json_decref(forms);
    request_fini(&request);
    return status;
}

static const char *path_of_model(struct request *request)
{
    if (request->out)
        return request->out;
    size_t length = strlen(request->path);
    if (tg_text_ends_with(request->path, ".triga"))
        length -= strlen(".triga");
    return tg_arena_format(&request->arena, "%.*s.tflite", (int)length, request->path);
}

int worker_export(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int status = prepare(&request, &export_syntax, argc, argv, err);
    const char *path = status == 0 ? path_of_model(&request) : NULL;
    if (status == 0)
        status = tg_make_parent_folders(path, 0777, err);
    if (status == 0)
        status = policy_export(request.policy, request.type, CALIBRATION_STEPS, path, err);
    if (status == 0 && request.json)
        tg_json_print(json_pack("{s:o}", "out", tg_json_text(path)));
    else if (status == 0)
        puts(path);
    request_fini(&request);
    return status;
}
