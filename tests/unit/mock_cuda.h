/* mock_cuda.h - gives a unit test the simulated GPU. */
#pragma once

#include <criterion/criterion.h>
#include <dlfcn.h>

#include "common/fs.h"

/* Once it is loaded, the loader gives it to whoever asks for its name. */
static inline void load_mock_cuda(void)
{
    char *path = tg_sibling_program("../mock/cuda/libcuda.so.1");
    cr_assert(dlopen(path, RTLD_NOW), "%s", dlerror());
    free(path);
    unsetenv("CUDA_VISIBLE_DEVICES");
}
