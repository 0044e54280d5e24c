#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "agents/devices/host_reading.h"
#include "common/alloc.h"
#include "common/fs.h"
#include "tests/unit/scratch.h"

#define PACKAGE "sys/class/powercap/intel-rapl:0"
#define CORES "sys/class/powercap/intel-rapl:0:0"

TestSuite(host_reading, .init = scratch_enter, .fini = scratch_remove);

static void put(const char *folder, const char *name, const char *line)
{
    struct tg_error err;
    cr_assert_eq(tg_make_folders(folder, 0700, &err), 0);
    char *path = tg_format("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fprintf(file, "%s\n", line);
    fclose(file);
    free(path);
}

Test(host_reading, what_the_machine_does_not_say_is_unknown)
{
    struct host_counters counters = {0};
    host_read(".", &counters, 1);
    struct host_reading seen = host_read(".", &counters, 2);
    cr_assert(isnan(seen.utilisation) && isnan(seen.used_bytes));
    cr_assert(isnan(seen.power_w) && isnan(seen.temperature_c));
}

Test(host_reading, use_and_power_are_means_between_two_looks)
{
    put("proc", "stat", "cpu  100 0 100 700 100 0 0 0 50 0");
    put("proc", "meminfo", "MemTotal: 4096 kB\nMemFree: 100 kB\nMemAvailable: 1024 kB");
    put(PACKAGE, "name", "package-0");
    put(CORES, "name", "core"); /* a part of the package */
    put(PACKAGE, "max_energy_range_uj", "1000000000");
    put(PACKAGE, "energy_uj", "900000000");
    struct host_counters counters = {0};
    struct host_reading seen = host_read(".", &counters, 10);
    cr_assert(isnan(seen.utilisation) && isnan(seen.power_w));
    cr_assert_eq(seen.used_bytes, 3072 * 1024);

    put("proc", "stat", "cpu  160 0 115 720 105 0 0 0 90 0");
    put(PACKAGE, "energy_uj", "150000000"); /* It has wrapped. */
    seen = host_read(".", &counters, 15);
    cr_assert_float_eq(seen.utilisation, 0.75, 1e-9);
    cr_assert_float_eq(seen.power_w, 50, 1e-9);
}

Test(host_reading, the_temperature_is_the_hottest_processors)
{
    const char *const chips[][3] = {{"sys/class/hwmon/hwmon0", "nvme", "90000"},
                                    {"sys/class/hwmon/hwmon1", "coretemp", "61500"},
                                    {"sys/class/hwmon/hwmon2", "coretemp", "48000"}};
    for (size_t i = 0; i < 3; i++) {
        put(chips[i][0], "name", chips[i][1]);
        put(chips[i][0], "temp1_input", chips[i][2]);
    }
    cr_assert_eq(host_read(".", &(struct host_counters){0}, 1).temperature_c, 61.5);
}
