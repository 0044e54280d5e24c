/* `triga eval`: a saved policy, or its exported model, back in its environment. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "agents/rl/evaluation.h"
#include "agents/worker/option_values.h"
#include "agents/worker/policy_export.h"
#include "agents/worker/policy_forms.h"
#include "agents/worker/saved_policy.h"
#include "agents/worker/tensor_model.h"
#include "agents/worker/tools.h"
#include "common/json.h"
#include "common/text.h"

enum {
    ENV_ARGS = 1,
    JSON,
    EPISODES,
    SEED,
    EPISODE_STEPS,
    ON,
    AS,
    TICKS,
};

static const struct tg_option options[] = {
    {EPISODES, "episodes", "N", "how many to play (default 100)", 0},
    {SEED, "seed", "N", "the same seed gives the same episodes (default 1)", 0},
    {EPISODE_STEPS, "episode-steps", "N", "give up on a longer episode (default 100000)", 0},
    {ON, "on", "TYPE", "where a .tflite runs: cpu (the default), gpu or fpga", 0},
    {AS, "as", "FORMS", FORMS_HELP, 0},
    {TICKS, "ticks", "N", TICKS_HELP, 0},
    {ENV_ARGS, "env-args", "TEXT", ENV_ARGS_HELP, 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga eval POLICY [ENV] [OPTIONS]",
    .summary = "Scores a policy on this machine, by playing its most likely actions.",
    .groups = {options},
    .details =
        "POLICY is a policy.triga, the folder that holds one, or a policy.tflite. ENV is as\n"
        "for train, and by default the one that it was trained on.\n\n"
        "Examples:\n"
        "  triga eval run gymnasium:CartPole-v1\n"
        "  triga eval run --as ternary,spiking\n"
        "  triga eval run/policy.tflite --on fpga",
};

struct request {
    struct saved_policy saved;
    struct tensor_model *model; /* in place of its policy, for a .tflite */
    struct evaluation_plan plan;
    struct forms_request forms;
    const char *device_type;
    bool json;
};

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
        request->saved.env.arguments = value;
        return 0;
    case ON:
        request->device_type = value;
        return 0;
    case AS:
        return forms_parse(&request->forms, value, err);
    case TICKS:
        return forms_parse_ticks(&request->forms, value, err);
    default:
        request->json = true;
        return 0;
    }
}

static int prepare_model(struct request *request, struct tg_error *err)
{
    struct saved_policy *saved = &request->saved;
    if (forms_are_wanted(&request->forms) || request->forms.ticks > 0)
        return tg_fail(err, EINVAL, "--as and --ticks need the policy.triga, not its .tflite");
    request->model = tensor_model_create(saved->path, request->device_type, NULL, err);
    struct env_request origin = {0};
    if (!request->model || policy_export_origin(saved->path, &origin, &saved->arena, err) < 0)
        return -1;
    return saved_policy_open(saved, origin.name, origin.arguments, err);
}

static int prepare_policy(struct request *request, struct tg_error *err)
{
    struct saved_policy *saved = &request->saved;
    if (request->device_type && strcasecmp(request->device_type, "cpu") != 0)
        return tg_fail(err, EINVAL, "--on %s needs the policy's .tflite", request->device_type);
    if (saved_policy_load(saved, err) < 0)
        return -1;
    const struct network_shape *shape = &saved->policy->network.shape;
    if (forms_check(&request->forms, shape->activation, shape->layer_count - 1, err) < 0)
        return -1;
    return saved_policy_open(saved, saved->policy->spec.name, saved->policy->spec.arguments, err);
}

static int act_by_model(void *context, const float *observation, float *action,
                        struct tg_error *err)
{
    const struct request *request = context;
    struct tensor_model *model = request->model;
    const struct action_space *space = &request->saved.type->spec.actions;
    size_t last = model->graph->output_count - 1;
    memcpy(model->input, observation, infer_tensor_bytes(model->graph->input));
    if (tensor_model_run(model, err) < 0)
        return -1;
    for (size_t i = 0; i < action_width(space); i++)
        action[i] = (float)infer_real(model->graph->outputs[last], model->outputs[last], i);
    if (space->kind == ACTION_DISCRETE && (*action < 0 || *action >= (float)space->size))
        return tg_fail(err, EINVAL, "the model chose action %g, which %s lacks", *action,
                       request->saved.env.name);
    return 0;
}

static int evaluate_model(struct request *request, struct evaluation *result, struct tg_error *err)
{
    const struct env_spec *spec = &request->saved.type->spec;
    const struct infer_graph *graph = request->model->graph;
    const struct infer_tensor *action = graph->outputs[graph->output_count - 1];
    bool is_choice = action->type == INFER_INT32 || action->type == INFER_INT64;
    if (graph->input->type != INFER_FLOAT32 ||
        infer_shape_count(&graph->input->shape) != spec->observation_size ||
        infer_shape_count(&action->shape) != action_width(&spec->actions) ||
        is_choice != (spec->actions.kind == ACTION_DISCRETE))
        return tg_fail(err, EINVAL, "%s does not fit the observations and actions of %s",
                       request->saved.path, spec->name);
    return evaluate(act_by_model, request, request->saved.type, &request->plan, result, err);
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
    const struct env_spec *spec = &request->saved.type->spec;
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

static int score(struct request *request, struct tg_error *err)
{
    const struct saved_policy *saved = &request->saved;
    struct evaluation result;
    int status = request->model
                     ? evaluate_model(request, &result, err)
                     : evaluate_policy(saved->policy, saved->type, &request->plan, &result, err);
    if (status < 0)
        return -1;

    json_t *forms = NULL;
    if (forms_are_wanted(&request->forms)) {
        forms = forms_evaluate(&request->forms, saved->policy, saved->type, &request->plan,
                               saved->type->spec.solved_return, err);
        if (!forms)
            return -1;
    }
    print_evaluation(request, &result, forms);
    json_decref(forms);
    return 0;
}

int worker_eval(int argc, char **argv, struct tg_error *err)
{
    struct request request = {.plan = EVALUATION_DEFAULTS};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0 ||
        saved_policy_name(&request.saved, &syntax, argc - first, argv + first, err) < 0)
        return -1;
    bool is_model = tg_text_ends_with(request.saved.path, ".tflite");
    int status = is_model ? prepare_model(&request, err) : prepare_policy(&request, err);
    if (status == 0)
        status = score(&request, err);
    tensor_model_destroy(request.model);
    saved_policy_fini(&request.saved);
    return status;
}
