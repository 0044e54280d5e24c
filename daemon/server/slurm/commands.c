#include "daemon/server/slurm/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/slurm/need.h"

enum {
    OWN_WORDS = 16
};

static uint64_t mebibytes(uint64_t bytes)
{
    return (bytes + TG_MIB - 1) / TG_MIB;
}

const char *const *slurm_sbatch(const struct slurm_settings *settings, const char *job_name,
                                struct tg_arena *arena)
{
    const struct shape *shape = &settings->shape;
    const char **argv = tg_arena_calloc(arena, OWN_WORDS + SLURM_MAX_WORDS, sizeof *argv);
    const char **word = argv;

    /* The last of two options wins, so the admin's may override only the first few. The daemon's
     * folder is on a local disk, which the node need not have. */
    *word++ = "sbatch";
    *word++ = "--chdir=/";
    *word++ = "--output=/dev/null";
    for (size_t i = 0; i < settings->sbatch_arguments.count; i++)
        *word++ = settings->sbatch_arguments.items[i];

    *word++ = "--parsable";
    *word++ = "--no-requeue";
    *word++ = "--nodes=1";
    *word++ = "--ntasks=1";
    *word++ = tg_arena_format(arena, "--job-name=%s", job_name);
    *word++ = tg_arena_format(arena, "--time=%.0f", ceil(settings->length_s / 60));
    *word++ = tg_arena_format(arena, "--cpus-per-task=%" PRIu32, shape->cpu_milli / SHAPE_WHOLE);
    if (shape->memory_bytes)
        *word++ = tg_arena_format(arena, "--mem=%" PRIu64 "M", mebibytes(shape->memory_bytes));
    if (shape->device_milli)
        *word++ = tg_arena_format(arena, "--gres=gpu:%" PRIu32, shape->device_milli / SHAPE_WHOLE);
    if (settings->partition)
        *word = tg_arena_format(arena, "--partition=%s", settings->partition);
    return argv;
}

const char *const *slurm_squeue(const char *job_name, struct tg_arena *arena)
{
    const char *argv[] = {
        "squeue",
        "--noheader",
        "--all",
        "--states=all",
        "--format=%i|%T|%r",
        tg_arena_format(arena, "--user=%u", (unsigned)geteuid()),
        tg_arena_format(arena, "--name=%s", job_name),
        NULL,
    };
    return tg_arena_memdup(arena, argv, sizeof argv);
}

const char *const *slurm_scancel(uint64_t id, struct tg_arena *arena)
{
    const char *argv[] = {"scancel", tg_arena_format(arena, "%" PRIu64, id), NULL};
    return tg_arena_memdup(arena, argv, sizeof argv);
}

/* Adds a space, and the text as one word of the shell. */
static void add_word(struct tg_buffer *script, const char *text, size_t length)
{
    tg_buffer_printf(script, " '");
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\'')
            tg_buffer_printf(script, "'\\''");
        else
            tg_buffer_append(script, &text[i], 1);
    tg_buffer_printf(script, "'");
}

static void add_preamble(struct tg_buffer *script, const struct slurm_settings *settings)
{
    char *beside = tg_sibling_program("triga-agent");
    const char *agent = settings->agent ? settings->agent : beside;
    tg_buffer_printf(script, "#!/bin/sh\n"
                             "dir=$(mktemp -d -t triga-slurm.XXXXXX) || exit\n"
                             "trap 'rm -rf \"$dir\"' EXIT\n"
                             "trap 'exit 143' TERM\n"
                             "agent() {");
    add_word(script, agent, strlen(agent));
    tg_buffer_printf(script,
                     " \"$@\" --dir \"$dir\" --name \"" SLURM_NODE_PREFIX "$SLURM_JOB_ID\"; }\n");
    free(beside);
}

/* The daemon may be restarting, or may not yet have heard from sbatch whose invitation this is. */
static void add_joining(struct tg_buffer *script, const char *invitation)
{
    tg_buffer_printf(script,
                     "for pause in 1 2 4 8 never; do\n"
                     "    agent join - <<'END' && break\n"
                     "%s\n"
                     "END\n"
                     "    [ $pause != never ] || exit 1\n"
                     "    sleep $pause\n"
                     "done\n",
                     invitation);
}

static void add_agent(struct tg_buffer *script, const struct slurm_settings *settings,
                      const char *socket)
{
    const struct shape *shape = &settings->shape;
    uint32_t cpus = shape->cpu_milli / SHAPE_WHOLE;
    tg_buffer_printf(script,
                     "mib=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * %" PRIu32 "))}\n"
                     "[ \"$mib\" -gt 0 ] || mib=\n"
                     "agent ${mib:+--memory=${mib}M} --cpus=%" PRIu32 " --gpus=%s"
                     " --lifetime=%.3fs --idle-limit=%.3fs --label=" SLURM_LABEL,
                     cpus, cpus, shape->device_milli ? "all" : "none", slurm_lifetime_s(settings),
                     settings->idle_s);
    for (const char *label = shape->labels; *label; label = strchr(label, ',') + 1) {
        tg_buffer_printf(script, " --label");
        add_word(script, label, strcspn(label, ","));
    }
    if (socket) {
        tg_buffer_printf(script, " --server");
        add_word(script, socket, strlen(socket));
    }
    const struct slurm_words *words = &settings->agent_arguments;
    for (size_t i = 0; i < words->count; i++)
        add_word(script, words->items[i], strlen(words->items[i]));
    tg_buffer_printf(script, "\n");
}

const char *slurm_script(const struct slurm_settings *settings, const char *invitation,
                         const char *socket, struct tg_arena *arena)
{
    struct tg_buffer script = {0};
    add_preamble(&script, settings);
    if (invitation)
        add_joining(&script, invitation);
    add_agent(&script, settings, invitation ? NULL : socket);
    const char *text = tg_arena_strdup(arena, tg_buffer_text(&script));
    tg_buffer_fini(&script);
    return text;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + strspn(line, "\r\n");
}

/* Sites often wrap sbatch in a script that prints a notice first. */
int slurm_read_id(const char *sbatch_output, uint64_t *id, struct tg_error *err)
{
    for (const char *line = sbatch_output; *line; line = next_line(line)) {
        size_t digits = strspn(line, "0123456789");
        if (digits > 0 && strchr(";\r\n", line[digits])) {
            *id = strtoull(line, NULL, 10);
            return 0;
        }
    }
    return tg_fail(err, EPROTO, "sbatch printed no job's id, but '%.*s'",
                   (int)strcspn(sbatch_output, "\n"), sbatch_output);
}

int slurm_read_jobs(const char *squeue_output, slurm_jobs *jobs, struct tg_error *err)
{
    const char *line = squeue_output + strspn(squeue_output, "\r\n");
    for (; *line; line = next_line(line)) {
        char *rest;
        struct slurm_job job = {.id = strtoull(line, &rest, 10)};
        if (job.id == 0 || sscanf(rest, "|%31[A-Z_]|%95[^\r\n]", job.state, job.reason) < 1)
            return tg_fail(err, EPROTO, "squeue printed '%.*s', which is no job",
                           (int)strcspn(line, "\n"), line);
        TG_PUSH(jobs, job);
    }
    return 0;
}

bool slurm_job_is_running(const struct slurm_job *job)
{
    return strcmp(job->state, "RUNNING") == 0;
}

bool slurm_job_has_ended(const struct slurm_job *job)
{
    static const char *const ends[] = {
        "BOOT_FAIL", "CANCELLED", "COMPLETED",     "COMPLETING", "DEADLINE", "FAILED",
        "NODE_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "REVOKED",    "TIMEOUT",
    };
    for (size_t i = 0; i < TG_COUNT(ends); i++)
        if (strcmp(job->state, ends[i]) == 0)
            return true;
    return false;
}
