#include "agents/devices/cuda.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "common/macros.h"

#define LIBRARY "libcuda.so.1"
#define SYMBOL(member, symbol, parameters) {offsetof(struct cuda, member), #symbol},

static const struct {
    size_t offset;
    const char *name;
} symbols[] = {CUDA_CALLS(SYMBOL)};

/* The library is never unloaded, as it starts threads of its own. */
static int load_library(struct cuda *cuda, struct tg_error *err)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return tg_fail(err, ENODEV, "cannot load CUDA, which comes with NVIDIA's driver: %s",
                       dlerror());
    for (size_t i = 0; i < TG_COUNT(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return tg_fail(err, ENODEV, LIBRARY " lacks %s; upgrade the driver to 470 or later",
                           symbols[i].name);
        memcpy((char *)cuda + symbols[i].offset, &function, sizeof function);
    }
    return 0;
}

int cuda_check(const struct cuda *cuda, int status, const char *call, struct tg_error *err)
{
    if (status == CUDA_OK)
        return 0;
    const char *text = NULL;
    cuda->describe(status, &text);
    return tg_fail(err, ENODEV, "CUDA error %d in %s: %s", status, call, text ? text : "unknown");
}

static int read_attribute(const struct cuda *cuda, int attribute, int *value, struct tg_error *err)
{
    return CUDA_CALL(cuda, err, attribute, value, attribute, cuda->ordinal);
}

static int identify(struct cuda *cuda, struct tg_error *err)
{
    int major;
    int minor;
    if (CUDA_CALL(cuda, err, device, &cuda->ordinal, 0) < 0 ||
        CUDA_CALL(cuda, err, name, cuda->model, sizeof cuda->model, cuda->ordinal) < 0 ||
        read_attribute(cuda, CUDA_ATTRIBUTE_MULTIPROCESSORS, &cuda->multiprocessors, err) < 0 ||
        read_attribute(cuda, CUDA_ATTRIBUTE_MAJOR, &major, err) < 0 ||
        read_attribute(cuda, CUDA_ATTRIBUTE_MINOR, &minor, err) < 0)
        return -1;
    cuda->capability = 10 * major + minor;
    if (cuda->capability < 75)
        return tg_fail(err, ENODEV,
                       "the %s has compute capability %d.%d, and triga's kernels need 7.5",
                       cuda->model, major, minor);
    return 0;
}

int cuda_open(struct cuda *cuda, struct tg_error *err)
{
    *cuda = (struct cuda){0};
    cuda_context context;
    if (load_library(cuda, err) < 0 || CUDA_CALL(cuda, err, init, 0) < 0 ||
        identify(cuda, err) < 0 ||
        CUDA_CALL(cuda, err, retain_context, &context, cuda->ordinal) < 0)
        return -1;
    cuda->context = context;
    return CUDA_CALL(cuda, err, set_context, context);
}

void cuda_close(struct cuda *cuda)
{
    if (cuda->context)
        cuda->release_context(cuda->ordinal);
    cuda->context = NULL;
}

int cuda_load(const struct cuda *cuda, const struct cuda_code *code, cuda_module *module,
              struct tg_error *err)
{
    char log[400] = "";
    int options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes numbers as pointers. */
    void *values[] = {log, (void *)(sizeof log - 1)};
    const char *text = cuda->capability >= 80 ? code->sm_80 : code->sm_75;
    if (CUDA_CALL(cuda, err, load_module, module, text, TG_COUNT(options), options, values) == 0)
        return 0;
    log[strcspn(log, "\n")] = '\0';
    return tg_fail_within(err, "the driver cannot compile triga's kernels%s%s", *log ? ": " : "",
                          log);
}

int cuda_finish_graph(const struct cuda *cuda, cuda_stream stream, bool is_whole,
                      cuda_graph_exec *exec, struct tg_error *err)
{
    cuda_graph graph = NULL;
    int ending = cuda->end_capture(stream, &graph);
    int status = is_whole ? cuda_check(cuda, ending, "end_capture", err) : -1;
    if (status == 0)
        status = CUDA_CALL(cuda, err, instantiate, exec, graph, 0);
    if (graph)
        cuda->destroy_graph(graph);
    return status;
}
