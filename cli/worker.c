#include "cli/worker.h"

#include <string.h>

#include "cli/helper.h"
#include "cli/memo.h"
#include "cli/shapes.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/status.h"
#include "proto/tasks.h"

/* A larger sweep is checked at this many tasks, spread from its first to its last. Starting
 * Python is slow, so it is checked at fewer if they share one environment of the user's. */
enum {
    MAX_CHECKS = 64,
    MAX_SLOW_CHECKS = 3,
};

static const char program_name[] = "triga-worker";

/* The answer for a model depends on nothing but the program, its arguments and these files. */
static json_t *ask_about_model(char *const *argv, struct tg_error *err)
{
    struct memo memo = {0};
    memo_add_file(&memo, argv[0]);
    for (char *const *word = argv + 1; *word; word++) {
        memo_add_word(&memo, *word);
        if (tg_text_starts_with(*word, "--model=") || tg_text_starts_with(*word, "--labels="))
            memo_add_file(&memo, strchr(*word, '=') + 1);
    }
    json_t *answer = memo_recall(&memo);
    if (!answer) {
        answer = helper_ask(argv, err);
        memo_keep(&memo, answer);
    }
    memo_fini(&memo);
    return answer;
}

static json_t *check_task(const Triga__JobSpec *spec, uint32_t task, struct tg_error *err)
{
    struct tg_arena arena = {0};
    char **argv = tg_arena_calloc(&arena, spec->n_argv + 4, sizeof *argv);
    argv[0] = tg_sibling_program(program_name);
    argv[1] = "check";
    argv[2] = (char *)status_kind_name(spec->kind);
    for (size_t i = 0; i < spec->n_argv; i++)
        argv[3 + i] = tasks_expand(spec, task, bytes_text(spec->argv[i]), &arena);
    json_t *answer = spec->kind == TRIGA__JOB_SPEC__KIND__INFER ? ask_about_model(argv, err)
                                                                : helper_ask(argv, err);
    free(argv[0]);
    tg_arena_fini(&arena);
    return answer;
}

static void add_files(struct submission *submission, const json_t *answer)
{
    struct tg_arena *arena = &submission->cli->arena;
    const json_t *files = json_object_get(answer, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        MESSAGE_ADD(arena, submission, input_paths,
                    tg_arena_strdup(arena, json_string_value(json_array_get(files, i))));
}

static bool runs_users_code(const json_t *answer)
{
    return json_object_get(answer, "files") != NULL;
}

/* The tasks share their shapes, so a device that cannot run one of them serves none. */
static void add_refusals(json_t *first, const json_t *answer, struct tg_arena *arena)
{
    json_t *devices = json_object_get(first, "devices");
    json_t *refusals = json_object_get(answer, "refusals");
    for (size_t i = json_array_size(devices); i-- > 0;) {
        const char *shape = json_string_value(json_array_get(devices, i));
        if (json_object_get(refusals, shapes_device_type(shape, arena)))
            json_array_remove(devices, i);
    }
    json_object_update_missing(json_object_get(first, "refusals"), refusals);
}

/* Returns the answer for the first task, and sets the work to the mean of those checked. */
static json_t *check_tasks(struct submission *submission, struct tg_error *err)
{
    uint64_t last = submission->task_count - 1;
    uint32_t checks = TG_MIN(submission->task_count, MAX_CHECKS);
    json_t *first = NULL;
    double total_work = 0;
    for (uint32_t i = 0; i < checks; i++) {
        json_t *answer = check_task(&submission->spec, i ? last * i / (checks - 1) : 0, err);
        if (!answer) {
            json_decref(first);
            return NULL;
        }
        total_work += json_number_value(json_object_get(answer, "work"));
        add_files(submission, answer);
        if (runs_users_code(answer)) {
            submission->spec.program = ""; /* No worker stays warm with another job's PATH. */
            if (i == 0 && !strchr(bytes_text(submission->spec.argv[0]), '{'))
                checks = TG_MIN(checks, (uint32_t)MAX_SLOW_CHECKS);
        }
        if (first) {
            add_refusals(first, answer, &submission->cli->arena);
            json_decref(answer);
        } else {
            first = answer;
        }
    }
    submission->spec.work = total_work / checks;
    return first;
}

static void add_roles(Triga__JobSpec *spec, const json_t *roles, struct tg_arena *arena)
{
    for (size_t i = 0; i < json_array_size(roles); i++) {
        const json_t *said = json_array_get(roles, i);
        Triga__Role *role = message_new(arena, &triga__role__descriptor);
        role->name = tg_arena_strdup(arena, json_string_value(json_object_get(said, "name")));
        role->least = (uint32_t)json_integer_value(json_object_get(said, "least"));
        role->most = (uint32_t)json_integer_value(json_object_get(said, "most"));
        MESSAGE_ADD(arena, spec, roles, role);
    }
}

int worker_check(struct submission *submission, struct tg_error *err)
{
    json_t *answer = check_tasks(submission, err);
    if (!answer)
        return -1;
    int status = shapes_choose(&submission->spec, answer, &submission->cli->arena, err);
    if (json_is_true(json_object_get(answer, "checkpoints")) && !submission->spec.no_rerun)
        submission_take_option(submission, submission_find_option("checkpoint")->id, NULL, err);
    add_roles(&submission->spec, json_object_get(answer, "roles"), &submission->cli->arena);
    const char *note = json_string_value(json_object_get(answer, "note"));
    if (status == 0 && note && submission->task_count > 1)
        tg_complain("%u tasks; the first is %s", submission->task_count, note);
    else if (status == 0 && note)
        tg_complain("%s", note);
    json_int_t outputs = json_integer_value(json_object_get(answer, "outputs"));
    json_decref(answer);
    return status < 0 ? -1 : (int)TG_MAX(outputs, 1);
}
