#include "agents/node/tree.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    FIRST_PAUSE_US = 1000,
    LONGEST_PAUSE_US = 500 * 1000,
};

void tree_set_mark(uint32_t mark)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0) {
        limit.rlim_cur = mark;
        setrlimit(RLIMIT_LOCKS, &limit);
    }
}

/* Slower than prlimit(), but open to a root that lacks CAP_SYS_RESOURCE, as in a container. */
static rlim_t read_mark(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/limits", (int)pid);
    struct tg_buffer text = {0};
    struct tg_error gone;
    tg_read_file(path, TG_MIB, &text, &gone);
    rlim_t mark = tree_proc_number(tg_buffer_text(&text), "Max file locks");
    tg_buffer_fini(&text);
    return mark;
}

uint32_t tree_mark_of(pid_t pid)
{
    rlim_t mark = read_mark(pid);
    return mark <= TREE_MAX_MARK ? (uint32_t)mark : 0;
}

static rlim_t mark_of(pid_t pid)
{
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0)
        return limit.rlim_cur;
    return geteuid() == 0 ? read_mark(pid) : RLIM_INFINITY;
}

/* The entries of a folder of /proc that are processes or threads. */
static tree_pids list_numbers(const char *path)
{
    tree_pids pids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return pids;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            TG_PUSH(&pids, pid);
    }
    closedir(folder);
    return pids;
}

static tree_pids list_marked(rlim_t mark)
{
    tree_pids marked = {0};
    if (mark == 0 || mark > TREE_MAX_MARK)
        return marked;
    tree_pids all = list_numbers("/proc");
    TG_FOREACH (pid, &all)
        if (*pid != getpid() && mark_of(*pid) == mark)
            TG_PUSH(&marked, *pid);
    TG_ARRAY_FREE(&all);
    return marked;
}

static void add_children(tree_pids *pids, pid_t parent)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)parent);
    tree_pids threads = list_numbers(path);
    TG_FOREACH (thread, &threads) {
        struct tg_buffer text = {0};
        struct tg_error gone;
        snprintf(path, sizeof path, "/proc/%d/task/%d/children", (int)parent, (int)*thread);
        if (tg_read_file(path, TG_GIB, &text, &gone) == 0) {
            char *rest = text.data;
            for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
                TG_PUSH(pids, child);
        }
        tg_buffer_fini(&text);
    }
    TG_ARRAY_FREE(&threads);
}

tree_pids tree_descendants(void)
{
    /* The kernels of some boards are built without CONFIG_PROC_CHILDREN. */
    if (access("/proc/thread-self/children", F_OK) < 0)
        return list_marked(mark_of(0));

    tree_pids pids = {0};
    add_children(&pids, getpid());
    for (size_t i = 0; i < pids.count; i++)
        add_children(&pids, pids.items[i]);
    return pids;
}

void tree_signal_descendants(int signal)
{
    tree_pids pids = tree_descendants();
    TG_FOREACH (pid, &pids)
        kill(*pid, signal);
    TG_ARRAY_FREE(&pids);
}

/* A zombie holds nothing, and nobody may ever collect it. */
static bool is_alive(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    struct tg_buffer text = {0};
    struct tg_error gone;
    bool alive = tg_read_file(path, TG_MIB, &text, &gone) == 0 &&
                 (!strstr(text.data, "\nState:\tZ") || tree_proc_number(text.data, "Threads:") > 1);
    tg_buffer_fini(&text);
    return alive;
}

void tree_kill_marked(uint32_t mark)
{
    for (useconds_t pause_us = FIRST_PAUSE_US;; pause_us = TG_MIN(2 * pause_us, LONGEST_PAUSE_US)) {
        bool any = false;
        tree_pids pids = list_marked(mark);
        TG_FOREACH (pid, &pids)
            if (is_alive(*pid) && kill(*pid, SIGKILL) == 0)
                any = true;
        TG_ARRAY_FREE(&pids);
        if (!any)
            return;
        usleep(pause_us);
    }
}

uint64_t tree_proc_number(const char *text, const char *key)
{
    for (const char *found = text; (found = strstr(found, key)); found++)
        if (found == text || found[-1] == '\n')
            return strtoull(found + strlen(key), NULL, 10);
    return 0;
}
