#include "agents/node/shepherd/conventions.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/macros.h"
#include "proto/tasks.h"
#include "proto/tcp.h"

static void put_text(struct variables *variables, const char *name, const char *value)
{
    variables_set(variables, "%s=%s", name, value);
}

static void put_number(struct variables *variables, const char *name, uint64_t value)
{
    variables_set(variables, "%s=%" PRIu64, name, value);
}

static char *meeting_address(const Triga__Member *member, struct tg_arena *arena)
{
    struct tcp_address address = {.port = (uint16_t)member->port};
    snprintf(address.host, sizeof address.host, "%s", member->host);
    return tg_arena_strdup(arena, tcp_text(&address).text);
}

static void put_membership(struct variables *variables, const Triga__Member *member)
{
    put_number(variables, "TRIGA_RANK", member->rank);
    put_number(variables, "TRIGA_SIZE", member->size);
    put_number(variables, "TRIGA_MAX_SIZE", member->max_size);
    put_text(variables, "TRIGA_ROLE", member->role);
    put_number(variables, "TRIGA_ROLE_RANK", member->role_rank);
    put_number(variables, "TRIGA_ROLE_SIZE", member->role_size);
    put_text(variables, "TRIGA_RENDEZVOUS", meeting_address(member, variables->arena));
}

/* A member sees only its own GPUs, numbered from 0, so to PyTorch it has a node to itself. */
static void put_torch(struct variables *variables, const Triga__Member *member)
{
    put_number(variables, "RANK", member->rank);
    put_number(variables, "WORLD_SIZE", member->size);
    put_number(variables, "LOCAL_RANK", 0);
    put_number(variables, "LOCAL_WORLD_SIZE", 1);
    put_text(variables, "MASTER_ADDR", member->host);
    put_number(variables, "MASTER_PORT", member->port);
}

/* torchrun takes the default of each option from PET_ and its name. */
static void put_torchrun(struct variables *variables, const Triga__Start *start)
{
    const Triga__Member *member = start->member;
    put_number(variables, "PET_NODE_RANK", member->rank);
    if (member->size == member->max_size) {
        put_number(variables, "PET_NNODES", member->size);
        put_text(variables, "PET_MASTER_ADDR", member->host);
        put_number(variables, "PET_MASTER_PORT", member->port);
        return;
    }
    variables_set(variables, "PET_NNODES=%u:%u", member->size, member->max_size);
    put_text(variables, "PET_RDZV_BACKEND", "c10d");
    put_text(variables, "PET_RDZV_ENDPOINT", meeting_address(member, variables->arena));
    put_number(variables, "PET_RDZV_ID", start->job);
    put_text(variables, "PET_RDZV_CONF", member->rank == 0 ? "is_host=1" : "is_host=0");
}

/* Those that are the same for every task come with the job. */
static void put_slurm(struct variables *variables, const struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    put_number(variables, "SLURM_JOB_ID", start->job);
    put_number(variables, "SLURM_JOBID", start->job);
    put_text(variables, "SLURMD_NODENAME", host);
    put_text(variables, "SLURM_JOB_NODELIST", host);
    put_text(variables, "SLURM_NODELIST", host);
    put_number(variables, "SLURM_JOB_NUM_NODES", 1);
    put_number(variables, "SLURM_NNODES", 1);
    put_number(variables, "SLURM_NODEID", 0);
    put_number(variables, "SLURM_LOCALID", 0);
    put_number(variables, "SLURM_PROCID", start->member ? start->member->rank : 0);
    put_number(variables, "SLURM_CPUS_ON_NODE", task_threads(task));
    put_number(variables, "SLURM_JOB_CPUS_PER_NODE", task_threads(task));
    if (strcmp(start->device_type, "gpu") == 0)
        put_number(variables, "SLURM_GPUS_ON_NODE", start->n_grants);
    if (task->spec->n_array > 0) {
        put_number(variables, "SLURM_ARRAY_JOB_ID", start->job);
        put_number(variables, "SLURM_ARRAY_TASK_ID",
                   (uint64_t)tasks_index(task->spec, task->number));
    }
}

void conventions_set_defaults(struct variables *variables, const struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    if (start->member)
        put_number(variables, "PET_NPROC_PER_NODE", TG_MAX(start->n_grants, 1U));
}

void conventions_set_facts(struct variables *variables, const struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    if (start->member) {
        put_membership(variables, start->member);
        put_torch(variables, start->member);
        put_torchrun(variables, start);
    }
    if (task->spec->script)
        put_slurm(variables, task);
}
