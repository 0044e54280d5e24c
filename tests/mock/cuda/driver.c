/* A stand-in for libcuda.so.1 with one GPU, which interprets the PTX that it is given. It serves
 * one thread at a time. A stream's work waits until somebody waits for it, so a missing wait shows.
 *
 *     MOCK_CUDA_CAPABILITY   such as 75; 90 by default
 *     MOCK_CUDA_MEMORY       in bytes; 16 GiB by default
 *     MOCK_CUDA_TROUBLE      a file. While it holds "wrong", downloads have a bit flipped; while it
 *                            holds "crash", launches fail; while it holds "inexact", floats
 *                            are fused wrongly. */
#include <stdarg.h>
#include <stdio.h>

#include "agents/devices/cuda.h"
#include "common/macros.h"
#include "tests/mock/cuda/ptx.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define DECLARE(member, symbol, parameters) int symbol parameters;
CUDA_CALLS(DECLARE)

enum {
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    NOT_FOUND = 500,
    LAUNCH_FAILED = 719,
    WHILE_CAPTURING = 900,
};

/* A launch if it has a function, and otherwise a copy. */
struct work {
    struct ptx_launch launch;
    cuda_address address;
    void *host;
    size_t size;
    bool uploads;
};

struct cuda_graph {
    TG_ARRAY(struct work) work;
};

struct cuda_stream {
    struct cuda_graph queue;
    struct cuda_graph *capture;
};

static struct cuda_context {
    int users;
} primary;

static _Thread_local cuda_context current;
static TG_ARRAY(cuda_stream) streams;
static TG_ARRAY(cuda_module) modules; /* kept, as the driver caches what it has compiled */
static char fault[600];

static void abort_with(const char *reason)
{
    fprintf(stderr, "the mock of CUDA: %s\n", reason);
    abort();
}

/* common/ is not built for shared libraries. */
void *tg_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

void *tg_realloc(void *old, size_t count, size_t size)
{
    void *memory = reallocarray(old, count, size);
    if (!memory)
        abort();
    return memory;
}

bool ptx_fault(const char *format, ...)
{
    char text[sizeof fault];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    size_t used = strlen(fault);
    if (snprintf(fault + used, sizeof fault - used, "%s%s", used ? ", " : "", text) < 0)
        abort();
    return false;
}

static unsigned long long setting(const char *name, unsigned long long otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static int capability(void)
{
    return (int)setting("MOCK_CUDA_CAPABILITY", 90);
}

static bool has_trouble(const char *kind)
{
    const char *path = getenv("MOCK_CUDA_TROUBLE");
    FILE *file = path ? fopen(path, "r") : NULL;
    char word[16] = "";
    bool has = file && fgets(word, sizeof word, file) && strcmp(word, kind) == 0;
    if (file)
        fclose(file);
    return has;
}

static int state(void)
{
    if (!current || primary.users == 0)
        return INVALID_CONTEXT;
    return fault[0] ? LAUNCH_FAILED : CUDA_OK;
}

int cuInit(unsigned flags)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? NO_DEVICE : CUDA_OK;
}

int cuGetErrorString(int status, const char **text)
{
    *text = fault[0] ? fault : status == CUDA_OUT_OF_MEMORY ? "out of memory" : "the mock refuses";
    return CUDA_OK;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal == 0 ? CUDA_OK : INVALID_VALUE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "simulated GPU");
    return CUDA_OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    if (attribute == CUDA_ATTRIBUTE_MULTIPROCESSORS)
        *value = 1;
    else if (attribute == CUDA_ATTRIBUTE_MAJOR)
        *value = capability() / 10;
    else if (attribute == CUDA_ATTRIBUTE_MINOR)
        *value = capability() % 10;
    else
        return INVALID_VALUE;
    return CUDA_OK;
}

int cuDevicePrimaryCtxRetain(cuda_context *context, int device)
{
    primary.users++;
    *context = &primary;
    return CUDA_OK;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    if (--primary.users > 0)
        return CUDA_OK;
    if (memory_in_use() > 0 || streams.count > 0)
        abort_with("memory or a stream was leaked");
    fault[0] = '\0';
    return CUDA_OK;
}

int cuCtxSetCurrent(cuda_context context)
{
    current = context;
    return CUDA_OK;
}

int cuModuleLoadDataEx(cuda_module *module, const void *image, unsigned count, int *options,
                       void **values)
{
    if (state() != CUDA_OK)
        return state();
    TG_FOREACH (known, &modules) {
        *module = *known;
        if (strcmp((*known)->image, image) == 0)
            return (*known)->target <= capability() ? CUDA_OK : INVALID_PTX;
    }
    *module = TG_NEW(struct cuda_module);
    if (!ptx_parse(*module, image))
        abort_with(fault);
    TG_PUSH(&modules, *module);
    return (*module)->target <= capability() ? CUDA_OK : INVALID_PTX;
}

int cuModuleUnload(cuda_module module)
{
    return state();
}

int cuModuleGetFunction(cuda_function *function, cuda_module module, const char *name)
{
    TG_FOREACH (candidate, &module->functions) {
        *function = candidate;
        if (strcmp(candidate->name, name) == 0)
            return state();
    }
    return NOT_FOUND;
}

static size_t total_memory(void)
{
    return setting("MOCK_CUDA_MEMORY", 16ULL << 30);
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *total_bytes = total_memory();
    *free_bytes = *total_bytes - memory_in_use();
    return state();
}

int cuMemAlloc_v2(cuda_address *address, size_t size)
{
    if (state() != CUDA_OK || size == 0)
        return size == 0 ? INVALID_VALUE : state();
    *address = memory_in_use() + size <= total_memory() ? memory_allocate(size) : 0;
    return *address ? CUDA_OK : CUDA_OUT_OF_MEMORY;
}

int cuMemFree_v2(cuda_address address)
{
    memory_release(address);
    return state();
}

int cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    if (state() == CUDA_OK)
        *memory = tg_calloc(size, 1);
    return state();
}

int cuMemFreeHost(void *memory)
{
    free(memory);
    return state();
}

int cuStreamCreate(cuda_stream *stream, unsigned flags)
{
    if (state() == CUDA_OK)
        *stream = TG_PUSH(&streams, TG_NEW(struct cuda_stream));
    return state();
}

int cuStreamDestroy_v2(cuda_stream stream)
{
    for (size_t i = 0; i < streams.count; i++)
        if (streams.items[i] == stream)
            TG_REMOVE(&streams, i);
    TG_ARRAY_FREE(&stream->queue.work);
    free(stream);
    return state();
}

static int enqueue(cuda_stream stream, const struct work *work)
{
    if (!stream)
        return INVALID_VALUE;
    struct cuda_graph *queue = stream->capture ? stream->capture : &stream->queue;
    TG_PUSH(&queue->work, *work);
    return state();
}

int cuMemcpyHtoDAsync_v2(cuda_address to, const void *from, size_t size, cuda_stream stream)
{
    return enqueue(
        stream, &(struct work){.address = to, .host = (void *)from, .size = size, .uploads = true});
}

int cuMemcpyDtoHAsync_v2(void *to, cuda_address from, size_t size, cuda_stream stream)
{
    return enqueue(stream, &(struct work){.address = from, .host = to, .size = size});
}

int cuLaunchKernel(cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   cuda_stream stream, void **arguments, void **extra)
{
    uint64_t threads = (uint64_t)block_x * block_y * block_z;
    if (threads == 0 || threads > function->most_threads || grid_x - 1 >= INT32_MAX ||
        grid_y - 1 >= UINT16_MAX || grid_z - 1 >= UINT16_MAX || extra ||
        function->shared_bytes + shared_bytes > SHARED_BYTES)
        return INVALID_VALUE;
    struct work work = {
        .launch = {
            function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, {0}}};
    for (int i = 0; i < function->parameter_count; i++)
        memcpy(work.launch.parameters + function->parameter_starts[i], arguments[i],
               function->parameter_sizes[i]);
    return enqueue(stream, &work);
}

static void perform(const struct work *work)
{
    ptx_fusing_error = has_trouble("inexact") ? 1 << 14 : 0;
    if (work->launch.function && has_trouble("crash"))
        ptx_fault("unspecified launch failure");
    else if (work->launch.function)
        ptx_run(&work->launch);
    else if (memory_copy(work->address, work->host, work->size, work->uploads) && !work->uploads)
        *(uint8_t *)work->host ^= has_trouble("wrong");
}

int cuStreamSynchronize(cuda_stream stream)
{
    if (stream->capture)
        return WHILE_CAPTURING;
    TG_FOREACH (work, &stream->queue.work)
        if (state() == CUDA_OK)
            perform(work);
    stream->queue.work.count = 0;
    return state();
}

int cuCtxSynchronize(void)
{
    TG_FOREACH (stream, &streams)
        cuStreamSynchronize(*stream);
    return state();
}

int cuStreamBeginCapture_v2(cuda_stream stream, int mode)
{
    if (stream->capture)
        return WHILE_CAPTURING;
    if (state() == CUDA_OK)
        stream->capture = TG_NEW(struct cuda_graph);
    return state();
}

int cuStreamEndCapture(cuda_stream stream, cuda_graph *graph)
{
    *graph = stream->capture;
    stream->capture = NULL;
    return *graph ? CUDA_OK : INVALID_VALUE;
}

int cuGraphDestroy(cuda_graph graph)
{
    TG_ARRAY_FREE(&graph->work);
    free(graph);
    return state();
}

int cuGraphInstantiateWithFlags(cuda_graph_exec *exec, cuda_graph graph, unsigned long long flags)
{
    cuda_graph copy = TG_NEW(struct cuda_graph);
    TG_FOREACH (work, &graph->work)
        TG_PUSH(&copy->work, *work);
    *exec = (cuda_graph_exec)copy;
    return CUDA_OK;
}

int cuGraphLaunch(cuda_graph_exec exec, cuda_stream stream)
{
    cuda_graph graph = (cuda_graph)exec;
    TG_FOREACH (work, &graph->work)
        enqueue(stream, work);
    return state();
}

int cuGraphExecDestroy(cuda_graph_exec exec)
{
    return cuGraphDestroy((cuda_graph)exec);
}
