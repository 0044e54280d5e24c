#include <criterion/criterion.h>
#include <errno.h>

#include "agents/devices/device.h"
#include "common/macros.h"
#include "common/units.h"

static device_list devices;
static struct tg_error err;

static void forget_devices(void)
{
    device_list_fini(&devices);
}

TestSuite(device, .fini = forget_devices, .timeout = 10);

Test(device, declarations_are_numbered_by_type)
{
    cr_assert_eq(device_declare(&devices, "gpu:model=v100,mem=16G,count=2,watts=300", &err), 0);
    cr_assert_eq(device_declare(&devices, "fpga", &err), 0);
    cr_assert_eq(device_declare(&devices, "gpu:index=6,simulated", &err), 0);
    cr_assert_eq(device_declare(&devices, "gpu:speed=2.5", &err), 0);

    const char *names[] = {"gpu0", "gpu1", "fpga0", "gpu6", "gpu7"};
    cr_assert_eq(devices.count, TG_COUNT(names));
    for (size_t i = 0; i < TG_COUNT(names); i++)
        cr_assert_eq(device_find(&devices, names[i]), &devices.items[i]);
    cr_assert_eq(devices.items[1].memory_bytes, 16 * TG_GIB);
    cr_assert_eq(devices.items[1].watts, 300);
    cr_assert_str_eq(devices.items[2].model, "fpga");
    cr_assert(devices.items[3].simulated && !devices.items[4].simulated);
}

Test(device, case_and_spaces_do_not_matter)
{
    cr_assert_eq(device_declare(&devices, " GPU: Model = Tesla V100 , MEM=16 gb,,\r\n", &err), 0);
    cr_assert_str_eq(devices.items[0].name, "gpu0");
    cr_assert_str_eq(devices.items[0].model, "Tesla V100");
    cr_assert_eq(devices.items[0].memory_bytes, 16 * TG_GIB);
}

Test(device, a_mistake_is_named_and_adds_nothing)
{
    const char *cases[][2] = {
        {"", "not a type"},
        {"gpu,model=v100", "colon"},
        {"cpu:count=2", "--cpus"},
        {"gpu:mem=2048", "mem: "},
        {"gpu:count=0", "count: "},
        {"gpu:colour=red", "colour: no such key"},
        {"gpu:simulated=perhaps", "neither yes nor no"},
        {"gpu:check=/no/such/program", "/no/such/program"},
        {"gpu:every=0s", "every: "},
        {"gpu:index=0,count=2", "gpu1 is declared twice"},
        {"gpu:count=256", "at most 256"},
    };
    cr_assert_eq(device_declare(&devices, "gpu:index=1", &err), 0);
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        cr_assert_eq(device_declare(&devices, cases[i][0], &err), -1, "%s", cases[i][0]);
        cr_assert_eq(err.code, EINVAL);
        cr_assert(strstr(err.message, cases[i][1]), "%s", err.message);
        cr_assert_eq(devices.count, 1);
    }
}
