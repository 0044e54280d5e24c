#include "cli/script.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/environment.h"
#include "cli/sbatch.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "proto/tasks.h"

enum {
    MAX_SCRIPT_BYTES = 120 * 1024 /* It becomes one argument, and Linux allows 128 KiB. */
};

/* It takes the place of the first line, so that the others keep their numbers. */
static const char srun_stand_in[] = "srun() { case $1 in -*) echo 'triga: srun takes no options "
                                    "here' >&2; return 2;; esac; \"$@\"; }";

/* The start of a regular file, with lines that end in LF. NULL if it cannot be read. */
static char *read_start(const char *path, bool *is_whole, struct tg_arena *arena)
{
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *text = tg_arena_calloc(arena, MAX_SCRIPT_BYTES + 1, 1);
    size_t size = fread(text, 1, MAX_SCRIPT_BYTES, file);
    fclose(file);
    *is_whole = info.st_size <= MAX_SCRIPT_BYTES && strlen(text) == size;

    bool has_line_feed = strchr(text, '\n') != NULL;
    char *to = text;
    for (const char *from = text + (tg_text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0); *from;
         from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' && !has_line_feed ? '\n' : *from);
    *to = '\0';
    return text;
}

static bool is_shell(const char *program)
{
    static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh"};
    for (size_t i = 0; i < TG_COUNT(shells); i++)
        if (strcmp(basename(program), shells[i]) == 0)
            return true;
    return false;
}

/* A shell gets the text as it is now, as under Slurm. Another interpreter reads the file. */
static int set_interpreter(struct submission *submission, const char *path, const char *text,
                           struct tg_error *err)
{
    struct tg_arena *arena = &submission->cli->arena;
    const char *first = text + strspn(text, " \t\n");
    const char *body = first + strcspn(first, "\n");
    Triga__Script *script = message_new(arena, &triga__script__descriptor);
    bool has_shell = false;
    if (tg_text_starts_with(first, "#!")) {
        char *words = tg_arena_memdup(arena, first + 2, (size_t)(body - first - 2));
        for (char *word; (word = strtok_r(words, " \t", &words));) {
            MESSAGE_ADD(arena, script, shell, bytes_of(word));
            has_shell |= is_shell(word);
        }
    }
    if (script->n_shell == 0)
        return tg_fail(err, EINVAL, "%s, line 1: name the interpreter, as in #!/bin/bash", path);

    submission->spec.script = script;
    if (!has_shell) {
        for (size_t i = 0; i < script->n_shell; i++)
            submission_add_argument(submission, bytes_text(script->shell[i]));
        script->n_shell = 0;
        return 0;
    }
    bool uses_srun = strstr(body, "srun ") != NULL;
    script->text = bytes_of(tg_arena_format(arena, "%s%s", uses_srun ? srun_stand_in : "", body));
    if (uses_srun)
        tg_complain("%s: srun will run its command once, in place, and takes no options", path);
    return 0;
}

static struct job_settings list_settings(struct sbatch *sbatch, const char *path,
                                         struct tg_arena *arena)
{
    struct job_settings settings = {0};
    struct tg_setting setting = {submission_find_option("name"), basename(path), 1};
    MESSAGE_ADD(arena, &settings, items, setting);
    for (size_t i = 0; i < sbatch->n_options; i++) {
        const struct sbatch_option *option = &sbatch->options[i];
        setting =
            (struct tg_setting){submission_find_option(option->name), option->value, option->line};
        MESSAGE_ADD(arena, &settings, items, setting);
    }
    return settings;
}

static void name_ignored(const struct sbatch *sbatch, const char *path)
{
    struct tg_buffer list = {0};
    for (size_t i = 0; i < sbatch->n_ignored; i++)
        tg_buffer_printf(&list, "%s%s", i ? ", " : "", sbatch->ignored[i]);
    if (list.size > 0)
        tg_complain("%s: ignoring %s", path, list.data);
    tg_buffer_fini(&list);
    for (size_t i = 0; i < sbatch->n_advice; i++)
        tg_complain("%s: %s", path, sbatch->advice[i]);
}

static void put_variable(struct submission *submission, const char *name, const char *value)
{
    struct tg_arena *arena = &submission->cli->arena;
    struct tg_error never;
    environment_pass(&submission->spec, tg_arena_format(arena, "%s=%s", name, value), arena,
                     &never);
}

static void put_number(struct submission *submission, const char *name, int64_t value)
{
    put_variable(submission, name, tg_arena_format(&submission->cli->arena, "%" PRId64, value));
}

/* Those that differ between tasks are the node's to set. */
static void put_variables(struct submission *submission)
{
    const Triga__JobSpec *spec = &submission->spec;
    char text[PATH_MAX] = "";
    put_variable(submission, "SLURM_JOB_NAME", bytes_text(spec->name));
    if (gethostname(text, sizeof text - 1) == 0)
        put_variable(submission, "SLURM_SUBMIT_HOST", text);
    if (getcwd(text, sizeof text))
        put_variable(submission, "SLURM_SUBMIT_DIR", text);

    Triga__JobSpec array = TRIGA__JOB_SPEC__INIT;
    array.array = spec->array;
    array.n_array = spec->n_array;
    uint32_t count;
    struct tg_error found_later;
    if (array.n_array == 0 || tasks_count(&array, &count, &found_later) < 0)
        return;
    put_number(submission, "SLURM_ARRAY_TASK_COUNT", count);
    put_number(submission, "SLURM_ARRAY_TASK_MIN", tasks_index(&array, 0));
    put_number(submission, "SLURM_ARRAY_TASK_MAX", tasks_index(&array, count - 1));
}

int script_take(struct submission *submission, const char *path,
                const struct job_settings *overrides, struct tg_error *err)
{
    struct tg_arena *arena = &submission->cli->arena;
    bool is_whole;
    const char *text = read_start(path, &is_whole, arena);
    if (!text || !sbatch_is_script(text))
        return 0;
    if (!is_whole)
        return tg_fail(err, EINVAL,
                       "%s: a script must be text of at most %d KiB; move the rest "
                       "to a file that it reads",
                       path, MAX_SCRIPT_BYTES / 1024);
    struct sbatch sbatch;
    if (sbatch_read(&sbatch, text, arena, err) < 0)
        return tg_fail(err, EINVAL, "%s, %s", path, tg_arena_strdup(arena, err->message));
    struct job_settings settings = list_settings(&sbatch, path, arena);
    if (submission_apply(submission, path, &settings, overrides, err) < 0 ||
        set_interpreter(submission, path, text, err) < 0)
        return -1;
    name_ignored(&sbatch, path);
    put_variables(submission);
    return 1;
}
