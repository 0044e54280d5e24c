#include "agents/node/shepherd/meter.h"

#include <math.h>
#include <stdio.h>

#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/units.h"

static const double first_sample_s = 0.02;
static const double limited_interval_s = 0.02;
static const double unlimited_interval_s = 0.5;
static const double busy_share = 0.02;   /* of one CPU, at most, goes to sampling */
static const double slowest_death_s = 5; /* A large process takes a while to give its pages back. */

static uint64_t sum_of_sizes(int pid, const char *file, const char *first, const char *second)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    struct tg_buffer text = {0};
    struct tg_error gone;
    uint64_t kib = 0;
    if (tg_read_file(path, TG_MIB, &text, &gone) == 0)
        kib = tree_proc_number(text.data, first) + tree_proc_number(text.data, second);
    tg_buffer_fini(&text);
    return kib * TG_KIB;
}

uint64_t meter_process_bytes(int pid)
{
    return sum_of_sizes(pid, "status", "RssAnon:", "RssShmem:");
}

/* Slow: the kernel walks the page tables. Before Linux 5.3 it lacks these two figures. */
static uint64_t share_bytes(int pid)
{
    uint64_t bytes = sum_of_sizes(pid, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:");
    return bytes > 0 ? bytes : meter_process_bytes(pid);
}

static uint64_t sum_over(const tree_pids *pids, uint64_t (*measure)(int pid))
{
    uint64_t bytes = 0;
    TG_FOREACH (pid, pids)
        bytes += measure(*pid);
    return bytes;
}

static void count_oom_kills(struct meter *meter)
{
    struct tg_buffer text = {0};
    struct tg_error unreadable;
    if (tg_read_file("/proc/vmstat", TG_MIB, &text, &unreadable) == 0) {
        uint64_t kills = tree_proc_number(text.data, "oom_kill ");
        if (meter->sampled && kills > meter->oom_kills)
            meter->last_oom_kill_s = tg_monotonic_s();
        meter->oom_kills = kills;
        meter->sampled = true;
    }
    tg_buffer_fini(&text);
}

void meter_init(struct meter *meter, bool limited)
{
    *meter = (struct meter){
        .interval_s = limited ? limited_interval_s : unlimited_interval_s,
        .next_s = tg_monotonic_s() + first_sample_s,
        .last_oom_kill_s = -INFINITY,
    };
}

void meter_sample_if_due(struct meter *meter)
{
    if (tg_monotonic_s() < meter->next_s)
        return;
    double began_cpu_s = tg_cpu_s();
    tree_pids pids = tree_descendants();
    uint64_t bytes = sum_over(&pids, meter_process_bytes);
    if (pids.count > 1 && bytes > meter->peak_bytes)
        bytes = sum_over(&pids, share_bytes);
    TG_ARRAY_FREE(&pids);

    meter->peak_bytes = TG_MAX(meter->peak_bytes, bytes);
    count_oom_kills(meter);
    double spent_s = tg_cpu_s() - began_cpu_s;
    meter->next_s = tg_monotonic_s() + fmax(meter->interval_s, spent_s / busy_share);
}

bool meter_saw_oom_kill(struct meter *meter)
{
    count_oom_kills(meter);
    return tg_monotonic_s() - meter->last_oom_kill_s < slowest_death_s;
}
