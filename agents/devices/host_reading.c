#include "agents/devices/host_reading.h"

#include <math.h>
#include <string.h>

#include "agents/devices/sysfs.h"
#include "common/alloc.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

/* The columns of /proc/stat. Guests' time, which follows, is counted in the first two as well. */
enum {
    IDLE_COLUMN = 3,
    IOWAIT_COLUMN = 4,
    TICK_COLUMNS = 8,
};

/* Intel's, AMD's, a Zynq UltraScale+'s and that of most other Arm boards. */
static const char *const thermometers[] = {"coretemp", "k10temp", "zenpower", "ams", "cpu_thermal"};

/* Empty if it cannot be read. */
static struct tg_buffer read_proc(const char *root, const char *name)
{
    struct tg_buffer text = {0};
    struct tg_error unreadable;
    char *path = tg_format("%s/proc/%s", root, name);
    tg_read_file(path, TG_MIB, &text, &unreadable);
    free(path);
    return text;
}

static double read_utilisation(const char *root, struct host_counters *counters)
{
    struct tg_buffer stat = read_proc(root, "stat");
    double all = 0;
    double busy = 0;
    if (tg_text_starts_with(tg_buffer_text(&stat), "cpu ")) {
        char *rest = stat.data + strlen("cpu ");
        for (int column = 0; column < TICK_COLUMNS; column++) {
            double ticks = strtod(rest, &rest);
            all += ticks;
            busy += column == IDLE_COLUMN || column == IOWAIT_COLUMN ? 0 : ticks;
        }
    }
    tg_buffer_fini(&stat);

    bool is_known = counters->all_ticks > 0 && all > counters->all_ticks;
    double share = is_known ? (busy - counters->busy_ticks) / (all - counters->all_ticks) : NAN;
    counters->all_ticks = all;
    counters->busy_ticks = busy;
    return is_known ? TG_CLAMP(share, 0, 1) : NAN;
}

static double kib_after(const struct tg_buffer *text, const char *label)
{
    const char *found = strstr(tg_buffer_text(text), label);
    return found ? strtod(found + strlen(label), NULL) : NAN;
}

static double read_used_bytes(const char *root)
{
    struct tg_buffer info = read_proc(root, "meminfo");
    double kib = kib_after(&info, "MemTotal:") - kib_after(&info, "MemAvailable:");
    tg_buffer_fini(&info);
    return kib * TG_KIB;
}

/* NAN without an earlier count. The counter wraps at its range. */
static double count_energy_uj(const char *folder, uint64_t *last_uj)
{
    struct tg_error unreadable;
    uint64_t before_uj = *last_uj;
    uint64_t range_uj;
    if (sysfs_number(folder, "energy_uj", last_uj, &unreadable) < 0 || before_uj == 0 ||
        sysfs_number(folder, "max_energy_range_uj", &range_uj, &unreadable) < 0)
        return NAN;
    return (double)(*last_uj + (*last_uj < before_uj ? range_uj : 0) - before_uj);
}

static double read_power_w(const char *root, struct host_counters *counters, double seconds)
{
    glob_t zones = sysfs_folders(root, "/sys/class/powercap/intel-rapl:*");
    double energy_uj = 0;
    size_t packages = 0;
    for (size_t i = 0; i < zones.gl_pathc && packages < HOST_MAX_PACKAGES; i++)
        if (tg_text_starts_with(sysfs_text(zones.gl_pathv[i], "name").text, "package-"))
            energy_uj += count_energy_uj(zones.gl_pathv[i], &counters->energy_uj[packages++]);
    globfree(&zones);
    return packages > 0 && seconds > 0 ? energy_uj / 1e6 / seconds : NAN;
}

static bool is_thermometer(const char *folder)
{
    struct sysfs_text name = sysfs_text(folder, "name");
    for (size_t i = 0; i < TG_COUNT(thermometers); i++)
        if (strcmp(name.text, thermometers[i]) == 0)
            return true;
    return false;
}

/* The hottest package's. */
static double read_temperature_c(const char *root)
{
    glob_t chips = sysfs_folders(root, "/sys/class/hwmon/*");
    double hottest_c = NAN;
    for (size_t i = 0; i < chips.gl_pathc; i++) {
        struct tg_error unreadable;
        uint64_t milli_c;
        if (is_thermometer(chips.gl_pathv[i]) &&
            sysfs_number(chips.gl_pathv[i], "temp1_input", &milli_c, &unreadable) == 0)
            hottest_c = fmax(hottest_c, (double)(int64_t)milli_c / 1000);
    }
    globfree(&chips);
    return hottest_c;
}

struct host_reading host_read(const char *root, struct host_counters *counters, double now_s)
{
    struct host_reading reading = {
        .utilisation = read_utilisation(root, counters),
        .power_w = read_power_w(root, counters, now_s - counters->at_s),
        .used_bytes = read_used_bytes(root),
        .temperature_c = read_temperature_c(root),
    };
    counters->at_s = now_s;
    return reading;
}
