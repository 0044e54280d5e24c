#include "agents/infer/cuda/gpu.h"

#define AS_NAME(name) #name,

extern const struct cuda_code infer_code;

static struct cuda_gpu shared;
static unsigned holders;

static int open_gpu(struct cuda_gpu *gpu, struct tg_error *err)
{
    static const char *const names[] = {CUDA_KERNELS(AS_NAME)};
    struct cuda *cuda = &gpu->cuda;
    if (cuda_open(cuda, err) < 0 || cuda_load(cuda, &infer_code, &gpu->module, err) < 0)
        return -1;
    for (size_t i = 0; i < CUDA_KERNEL_COUNT; i++)
        if (CUDA_CALL(cuda, err, function, &gpu->functions[i], gpu->module, names[i]) < 0)
            return -1;
    return 0;
}

const struct cuda_gpu *cuda_gpu_take(struct tg_error *err)
{
    int status = holders++ == 0 ? open_gpu(&shared, err)
                                : CUDA_CALL(&shared.cuda, err, set_context, shared.cuda.context);
    if (status == 0)
        return &shared;
    cuda_gpu_drop(&shared);
    return NULL;
}

void cuda_gpu_drop(const struct cuda_gpu *gpu)
{
    if (!gpu || --holders > 0)
        return;
    if (shared.module)
        shared.cuda.unload_module(shared.module);
    cuda_close(&shared.cuda);
    shared = (struct cuda_gpu){0};
}
