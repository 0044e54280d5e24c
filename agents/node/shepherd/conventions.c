#include "agents/node/shepherd/conventions.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/macros.h"
#include "proto/tasks.h"
#include "proto/tcp.h"

struct list {
    struct tg_arena *arena;
    char **items;
    size_t count;
};

static struct list list_create(struct task *task)
{
    return (struct list){&task->arena,
                         tg_arena_calloc(&task->arena, CONVENTIONS_MOST, sizeof(char *)), 0};
}

static void put_text(struct list *list, const char *name, const char *value)
{
    assert(list->count + 1 < CONVENTIONS_MOST);
    list->items[list->count++] = tg_arena_format(list->arena, "%s=%s", name, value);
}

static void put_number(struct list *list, const char *name, uint64_t value)
{
    put_text(list, name, tg_arena_format(list->arena, "%" PRIu64, value));
}

static char *meeting_address(const Triga__Member *member, struct tg_arena *arena)
{
    struct tcp_address address = {.port = (uint16_t)member->port};
    snprintf(address.host, sizeof address.host, "%s", member->host);
    return tg_arena_strdup(arena, tcp_text(&address).text);
}

static void put_membership(struct list *list, const Triga__Member *member)
{
    put_number(list, "TRIGA_RANK", member->rank);
    put_number(list, "TRIGA_SIZE", member->size);
    put_number(list, "TRIGA_MAX_SIZE", member->max_size);
    put_text(list, "TRIGA_ROLE", member->role);
    put_number(list, "TRIGA_ROLE_RANK", member->role_rank);
    put_number(list, "TRIGA_ROLE_SIZE", member->role_size);
    put_text(list, "TRIGA_RENDEZVOUS", meeting_address(member, list->arena));
}

/* A member sees only its own GPUs, numbered from 0, so to PyTorch it has a node to itself. */
static void put_torch(struct list *list, const Triga__Member *member)
{
    put_number(list, "RANK", member->rank);
    put_number(list, "WORLD_SIZE", member->size);
    put_number(list, "LOCAL_RANK", 0);
    put_number(list, "LOCAL_WORLD_SIZE", 1);
    put_text(list, "MASTER_ADDR", member->host);
    put_number(list, "MASTER_PORT", member->port);
}

/* torchrun takes the default of each option from PET_ and its name. */
static void put_torchrun(struct list *list, const Triga__Start *start)
{
    const Triga__Member *member = start->member;
    put_number(list, "PET_NODE_RANK", member->rank);
    if (member->size == member->max_size) {
        put_number(list, "PET_NNODES", member->size);
        put_text(list, "PET_MASTER_ADDR", member->host);
        put_number(list, "PET_MASTER_PORT", member->port);
        return;
    }
    put_text(list, "PET_NNODES",
             tg_arena_format(list->arena, "%u:%u", member->size, member->max_size));
    put_text(list, "PET_RDZV_BACKEND", "c10d");
    put_text(list, "PET_RDZV_ENDPOINT", meeting_address(member, list->arena));
    put_number(list, "PET_RDZV_ID", start->job);
    put_text(list, "PET_RDZV_CONF", member->rank == 0 ? "is_host=1" : "is_host=0");
}

/* Those that are the same for every task come with the job. */
static void put_slurm(struct list *list, const struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    put_number(list, "SLURM_JOB_ID", start->job);
    put_number(list, "SLURM_JOBID", start->job);
    put_text(list, "SLURMD_NODENAME", host);
    put_text(list, "SLURM_JOB_NODELIST", host);
    put_text(list, "SLURM_NODELIST", host);
    put_number(list, "SLURM_JOB_NUM_NODES", 1);
    put_number(list, "SLURM_NNODES", 1);
    put_number(list, "SLURM_NODEID", 0);
    put_number(list, "SLURM_LOCALID", 0);
    put_number(list, "SLURM_PROCID", start->member ? start->member->rank : 0);
    put_number(list, "SLURM_CPUS_ON_NODE", task_threads(task));
    put_number(list, "SLURM_JOB_CPUS_PER_NODE", task_threads(task));
    if (strcmp(start->device_type, "gpu") == 0)
        put_number(list, "SLURM_GPUS_ON_NODE", start->n_grants);
    if (task->spec->n_array > 0) {
        put_number(list, "SLURM_ARRAY_JOB_ID", start->job);
        put_number(list, "SLURM_ARRAY_TASK_ID", (uint64_t)tasks_index(task->spec, task->number));
    }
}

char **conventions_defaults(struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    struct list list = list_create(task);
    if (start->member)
        put_number(&list, "PET_NPROC_PER_NODE", TG_MAX(start->n_grants, 1U));
    return list.items;
}

char **conventions_facts(struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    struct list list = list_create(task);
    if (start->member) {
        put_membership(&list, start->member);
        put_torch(&list, start->member);
        put_torchrun(&list, start);
    }
    if (task->spec->script)
        put_slurm(&list, task);
    return list.items;
}
