#include "agents/infer/cpu/kernels.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "agents/infer/cpu/cpu.h"
#include "common/buffer.h"
#include "common/macros.h"

static const struct cpu_kernels *const best_first[] = {
#ifdef __x86_64__
    &cpu_avx512_kernels,
    &cpu_avx2_kernels,
#endif
#ifdef CPU_HAS_NEON
    &cpu_neon_kernels,
#endif
    &cpu_portable_kernels,
};

static const struct cpu_kernels *usable_at(size_t index)
{
    for (size_t i = 0; i < TG_COUNT(best_first); i++)
        if ((!best_first[i]->usable || best_first[i]->usable()) && index-- == 0)
            return best_first[i];
    return NULL;
}

const char *cpu_instruction_set(size_t index)
{
    const struct cpu_kernels *kernels = usable_at(index);
    return kernels ? kernels->name : NULL;
}

const struct cpu_kernels *cpu_kernels_choose(struct tg_error *err)
{
    const char *wanted = getenv(CPU_KERNELS_VARIABLE);
    const struct cpu_kernels *kernels;
    for (size_t i = 0; (kernels = usable_at(i)); i++)
        if (!wanted || !*wanted || strcasecmp(wanted, kernels->name) == 0)
            return kernels;

    struct tg_buffer names = {0};
    for (size_t i = 0; (kernels = usable_at(i)); i++)
        tg_buffer_printf(&names, "%s%s", i > 0 ? ", " : "", kernels->name);
    tg_error_set(err, EINVAL, "%s is \"%s\", but this processor runs %s; unset it or name one",
                 CPU_KERNELS_VARIABLE, wanted, names.data);
    tg_buffer_fini(&names);
    return NULL;
}
