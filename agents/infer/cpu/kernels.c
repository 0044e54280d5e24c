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

/* A processor that runs one set runs all that follow it, and any runs the last. */
static size_t first_usable(void)
{
    size_t first = 0;
    while (first + 1 < TG_COUNT(best_first) && !best_first[first]->usable())
        first++;
    return first;
}

const char *cpu_instruction_set(size_t index)
{
    index += first_usable();
    return index < TG_COUNT(best_first) ? best_first[index]->name : NULL;
}

const struct cpu_kernels *cpu_kernels_choose(struct tg_error *err)
{
    const char *wanted = getenv(CPU_KERNELS_VARIABLE);
    for (size_t i = first_usable(); i < TG_COUNT(best_first); i++)
        if (!wanted || !*wanted || strcasecmp(wanted, best_first[i]->name) == 0)
            return best_first[i];

    struct tg_buffer names = {0};
    for (size_t i = 0; cpu_instruction_set(i); i++)
        tg_buffer_printf(&names, "%s%s", i > 0 ? ", " : "", cpu_instruction_set(i));
    tg_error_set(err, EINVAL, "%s is \"%s\", but this processor runs %s; unset it or name one",
                 CPU_KERNELS_VARIABLE, wanted, names.data);
    tg_buffer_fini(&names);
    return NULL;
}
