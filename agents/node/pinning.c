#include "agents/node/pinning.h"

#include "agents/devices/cpu.h"
#include "proto/message.h"

struct pinning {
    hwloc_topology_t topology; /* NULL if it could not be read */
    hwloc_bitmap_t usable;
};

static hwloc_bitmap_t new_bitmap(void)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    if (!bitmap)
        abort();
    return bitmap;
}

struct pinning *pinning_create(void)
{
    struct pinning *pinning = TG_NEW(struct pinning);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return pinning;
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) < 0) {
        hwloc_topology_destroy(topology);
        return pinning;
    }
    pinning->topology = topology;
    pinning->usable = cpu_usable(topology);
    return pinning;
}

/* NULL if that is not known. */
static hwloc_const_cpuset_t cpus_near(const struct pinning *pinning, const struct gpu *gpu)
{
    if (!gpu || !gpu->pci_address)
        return NULL;
    unsigned address = (unsigned)gpu->pci_address;
    hwloc_obj_t card =
        hwloc_get_pcidev_by_busid(pinning->topology, (unsigned)(gpu->pci_address >> 16),
                                  address >> 8 & 0xff, address & 0xff, 0);
    return card ? hwloc_get_non_io_ancestor_obj(pinning->topology, card)->cpuset : NULL;
}

/* One GPU's share of the CPUs near it, which its neighbours want too. */
static double cpus_for_one(const struct pinning *pinning, const struct gpu_list *gpus,
                           hwloc_const_cpuset_t near)
{
    size_t neighbours = 0;
    TG_FOREACH (gpu, &gpus->gpus) {
        hwloc_const_cpuset_t other = cpus_near(pinning, gpu);
        neighbours += other && hwloc_bitmap_intersects(other, near);
    }
    hwloc_bitmap_t usable = new_bitmap();
    hwloc_bitmap_and(usable, near, pinning->usable);
    double count = hwloc_bitmap_weight(usable);
    hwloc_bitmap_free(usable);
    return neighbours ? count / (double)neighbours : 0;
}

/* Returns the grants' share of the CPUs that it gathers, in thousandths; 0 if any is unknown. */
static double gather(const struct pinning *pinning, const struct gpu_list *gpus,
                     const Triga__Start *start, hwloc_bitmap_t chosen)
{
    double milli = 0;
    for (size_t i = 0; i < start->n_grants; i++) {
        hwloc_const_cpuset_t near =
            cpus_near(pinning, gpu_list_find(gpus, start->grants[i]->device));
        if (!near)
            return 0;
        hwloc_bitmap_or(chosen, chosen, near);
        milli += cpus_for_one(pinning, gpus, near) * start->grants[i]->milli;
    }
    hwloc_bitmap_and(chosen, chosen, pinning->usable);
    return milli;
}

void pinning_choose(const struct pinning *pinning, const struct gpu_list *gpus,
                    Triga__Assignment *assignment, struct tg_arena *arena)
{
    if (!pinning->topology)
        return;
    hwloc_bitmap_t chosen = new_bitmap();
    double milli = gather(pinning, gpus, assignment->start, chosen);
    if (milli > 0 && milli + 0.5 >= assignment->start->cpu_milli &&
        !hwloc_bitmap_isequal(chosen, pinning->usable))
        for (int cpu = hwloc_bitmap_first(chosen); cpu >= 0; cpu = hwloc_bitmap_next(chosen, cpu))
            MESSAGE_ADD(arena, assignment, cpus, (uint32_t)cpu);
    hwloc_bitmap_free(chosen);
}
