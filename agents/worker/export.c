/* `triga export`: a saved policy as a .tflite. */
#include <errno.h>
#include <string.h>

#include "agents/worker/policy_export.h"
#include "agents/worker/saved_policy.h"
#include "agents/worker/tools.h"
#include "common/fs.h"
#include "common/json.h"
#include "common/text.h"

enum {
    OUT = 1,
    ENV_ARGS,
    JSON,
};

static const struct tg_option options[] = {
    {OUT, "out", "FILE", "where to write it (default: beside the policy, as a .tflite)", 0},
    {ENV_ARGS, "env-args", "TEXT", ENV_ARGS_HELP, 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga export POLICY [ENV] [OPTIONS]",
    .summary = "Quantises a policy into a .tflite, as train does when it finishes.",
    .groups = {options},
    .details = "It plays the environment for a moment, to find the ranges of its numbers.",
};

struct request {
    struct saved_policy saved;
    const char *out;
    bool json;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    switch (id) {
    case OUT:
        /* The name is how eval tells a model from a policy, and keeps a slip from replacing one. */
        request->out = value;
        if (!tg_text_ends_with(value, ".tflite"))
            return tg_fail(err, EINVAL, "'%.200s' is not the name of a .tflite file", value);
        return tg_check_output_path(value, err);
    case ENV_ARGS:
        request->saved.env.arguments = value;
        return 0;
    default:
        request->json = true;
        return 0;
    }
}

static const char *path_beside(struct saved_policy *saved)
{
    size_t length = strlen(saved->path);
    if (tg_text_ends_with(saved->path, ".triga"))
        length -= strlen(".triga");
    return tg_arena_format(&saved->arena, "%.*s.tflite", (int)length, saved->path);
}

static int export_policy(struct request *request, struct tg_error *err)
{
    struct saved_policy *saved = &request->saved;
    if (saved_policy_load(saved, err) < 0)
        return -1;
    const struct env_spec *trained = &saved->policy->spec;
    const char *path = request->out ? request->out : path_beside(saved);
    if (saved_policy_open(saved, trained->name, trained->arguments, err) < 0 ||
        tg_make_parent_folders(path, 0777, err) < 0 ||
        policy_export(saved->policy, saved->type, CALIBRATION_STEPS, path, err) < 0)
        return -1;
    if (request->json)
        tg_json_print(json_pack("{s:o}", "out", tg_json_text(path)));
    else
        puts(path);
    return 0;
}

int worker_export(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0 ||
        saved_policy_name(&request.saved, &syntax, argc - first, argv + first, err) < 0)
        return -1;
    int status = export_policy(&request, err);
    saved_policy_fini(&request.saved);
    return status;
}
