#include "agents/node/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/node/device_filter.h"
#include "agents/node/tree.h"
#include "common/fs.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    CPU_PERIOD_US = 100 * 1000,
    LEAST_CPU_QUOTA_US = 1000, /* that the kernel takes */
    DYING_PAUSE_US = 10 * 1000,
};

/* Empty if it cannot be read. */
static char *read_text(const char *cgroup, const char *file, struct tg_arena *arena)
{
    struct tg_buffer text = {0};
    struct tg_error absent;
    tg_read_file(tg_arena_format(arena, "%s/%s", cgroup, file), TG_GIB, &text, &absent);
    char *copy = tg_arena_strdup(arena, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    return copy;
}

/* As a shell's > does. */
static int open_setting(const char *cgroup, const char *file, struct tg_error *err)
{
    char *path = tg_format("%s/%s", cgroup, file);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        tg_error_set_errno(err, "cannot open %s", path);
    free(path);
    return fd;
}

static int set(const char *cgroup, const char *file, const char *value, struct tg_error *err)
{
    int fd = open_setting(cgroup, file, err);
    if (fd < 0)
        return -1;
    int status = tg_write_all(fd, value, strlen(value));
    if (status < 0)
        tg_error_set_errno(err, "cannot write %s to %s/%s", value, cgroup, file);
    close(fd);
    return status;
}

/* A cgroup that has processes of its own cannot pass controllers on to its children. */
static void move_out(const char *subtree, const char *keepers, struct tg_arena *arena)
{
    struct tg_error gone;
    char *rest = read_text(subtree, "cgroup.procs", arena);
    for (const char *pid; (pid = strtok_r(rest, "\n", &rest));)
        set(keepers, "cgroup.procs", pid, &gone);
}

static bool enable(const char *subtree, const char *controller, struct tg_arena *arena)
{
    char *rest = read_text(subtree, "cgroup.controllers", arena);
    for (const char *offered; (offered = strtok_r(rest, " \n", &rest));) {
        if (strcmp(offered, controller) != 0)
            continue;
        struct tg_error err;
        const char *order = tg_arena_format(arena, "+%s", controller);
        if (set(subtree, "cgroup.subtree_control", order, &err) == 0)
            return true;
        tg_log_warning("%s", err.message);
    }
    return false;
}

static bool can_filter_devices(const char *subtree, struct tg_arena *arena)
{
    struct tg_error err;
    const char *trial = tg_arena_format(arena, "%s/trial", subtree);
    bool works =
        tg_make_folders(trial, 0755, &err) == 0 && device_filter_attach(trial, NULL, 0, &err) == 0;
    if (!works)
        tg_log_info("jobs are not kept from other jobs' devices: %s", err.message);
    rmdir(trial);
    return works;
}

static bool has_file(const char *folder, const char *name)
{
    char *path = tg_format("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

int cgroup_check(const char *subtree, struct tg_error *err)
{
    if (!has_file(subtree, "cgroup.controllers"))
        return tg_fail(err, ENOENT, "%s is not a folder of cgroup v2", subtree);
    if (!has_file(subtree, "../cgroup.controllers"))
        return tg_fail(err, EINVAL, "%s is the root of the cgroups; name one below it", subtree);
    return 0;
}

static int claim(const char *subtree, struct cgroup_powers *powers, struct tg_arena *arena,
                 struct tg_error *err)
{
    const char *keepers = cgroup_for_keepers(subtree, arena);
    if (cgroup_check(subtree, err) < 0 || tg_make_folders(keepers, 0755, err) < 0)
        return -1;
    move_out(subtree, keepers, arena);
    powers->memory = enable(subtree, "memory", arena);
    powers->cpu = enable(subtree, "cpu", arena);
    powers->devices = can_filter_devices(subtree, arena);
    return 0;
}

int cgroup_claim(const char *subtree, struct cgroup_powers *powers, struct tg_error *err)
{
    struct tg_arena arena = {0};
    int status = claim(subtree, powers, &arena, err);
    tg_arena_fini(&arena);
    return status;
}

char *cgroup_for_keepers(const char *subtree, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/keepers", subtree);
}

char *cgroup_for_task(const char *subtree, uint32_t mark, struct tg_arena *arena)
{
    return tg_arena_format(arena, "%s/task-%" PRIu32, subtree, mark);
}

int cgroup_open_door(const char *cgroup, struct tg_error *err)
{
    return open_setting(cgroup, "cgroup.procs", err);
}

int cgroup_move_in(const char *cgroup, struct tg_error *err)
{
    return set(cgroup, "cgroup.procs", "0", err);
}

int cgroup_limit_memory(const char *cgroup, uint64_t bytes, struct tg_error *err)
{
    char limit[32] = "max";
    if (bytes > 0)
        snprintf(limit, sizeof limit, "%" PRIu64, bytes);
    struct tg_error not_in_every_kernel;
    set(cgroup, "memory.swap.max", bytes > 0 ? "0" : "max", &not_in_every_kernel);
    set(cgroup, "memory.oom.group", "1", &not_in_every_kernel);
    return set(cgroup, "memory.max", limit, err);
}

int cgroup_limit_cpu(const char *cgroup, uint32_t milli, struct tg_error *err)
{
    uint64_t quota_us = TG_MAX((uint64_t)milli * CPU_PERIOD_US / 1000, LEAST_CPU_QUOTA_US);
    char limit[48];
    snprintf(limit, sizeof limit, "%" PRIu64 " %d", quota_us, CPU_PERIOD_US);
    return set(cgroup, "cpu.max", limit, err);
}

struct cgroup_usage cgroup_usage(const char *cgroup)
{
    struct tg_arena arena = {0};
    const char *events = read_text(cgroup, "memory.events", &arena);
    uint64_t cpu_us = tree_proc_number(read_text(cgroup, "cpu.stat", &arena), "usage_usec ");
    struct cgroup_usage usage = {
        .cpu_s = (double)cpu_us * 1e-6,
        .peak_bytes = strtoull(read_text(cgroup, "memory.peak", &arena), NULL, 10),
        .oom_killed = tree_proc_number(events, "oom_kill ") > 0,
        .reached_limit = tree_proc_number(events, "oom ") > 0,
    };
    tg_arena_fini(&arena);
    return usage;
}

void cgroup_kill(const char *cgroup)
{
    struct tg_error old_kernel;
    set(cgroup, "cgroup.kill", "1", &old_kernel);
}

/* Kills them one by one as well, for kernels without cgroup.kill. */
static bool kill_members(const char *cgroup)
{
    struct tg_arena arena = {0};
    bool any = tree_proc_number(read_text(cgroup, "cgroup.events", &arena), "populated ") > 0;
    if (any) {
        cgroup_kill(cgroup);
        char *rest = read_text(cgroup, "cgroup.procs", &arena);
        for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
            kill(pid, SIGKILL);
    }
    tg_arena_fini(&arena);
    return any;
}

void cgroup_destroy(const char *cgroup)
{
    while (kill_members(cgroup))
        usleep(DYING_PAUSE_US);
    if (rmdir(cgroup) < 0 && errno != ENOENT)
        tg_log_warning("cannot remove %s: %s", cgroup, strerror(errno));
}
