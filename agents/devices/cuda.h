/* cuda.h - the little of NVIDIA's driver API that triga uses, loaded at run time so that neither
 * the build nor a node needs the CUDA toolkit. Types and numbers are the library's ABI. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* The label of a node whose GPUs have all passed their self-test. */
#define CUDA_LABEL "cuda"

/* What the driver is taken to use for the context, the code and the graphs. */
#define CUDA_DRIVER_BYTES (UINT64_C(512) << 20)

typedef unsigned long long cuda_address; /* in the GPU's memory */
typedef struct cuda_context *cuda_context;
typedef struct cuda_module *cuda_module;
typedef struct cuda_function *cuda_function;
typedef struct cuda_stream *cuda_stream;
typedef struct cuda_graph *cuda_graph;
typedef struct cuda_graph_exec *cuda_graph_exec;

enum {
    CUDA_OK = 0,
    CUDA_OUT_OF_MEMORY = 2,
};

enum {
    CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
    CUDA_ATTRIBUTE_MAJOR = 75,
    CUDA_ATTRIBUTE_MINOR = 76,
    CUDA_JIT_ERROR_LOG = 5,
    CUDA_JIT_ERROR_LOG_BYTES = 6,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_CAPTURE_THREAD_LOCAL = 1,
};

/* X(member, symbol, parameters). Each returns a status. Drivers since 470 have them all. */
#define CUDA_CALLS(X)                                                                         \
    X(init, cuInit, (unsigned flags))                                                         \
    X(describe, cuGetErrorString, (int status, const char **text))                            \
    X(device, cuDeviceGet, (int *device, int ordinal))                                        \
    X(name, cuDeviceGetName, (char *name, int size, int device))                              \
    X(attribute, cuDeviceGetAttribute, (int *value, int attribute, int device))               \
    X(retain_context, cuDevicePrimaryCtxRetain, (cuda_context * context, int device))         \
    X(release_context, cuDevicePrimaryCtxRelease_v2, (int device))                            \
    X(set_context, cuCtxSetCurrent, (cuda_context context))                                   \
    X(await_context, cuCtxSynchronize, (void))                                                \
    X(load_module, cuModuleLoadDataEx,                                                        \
      (cuda_module * module, const void *image, unsigned count, int *options, void **values)) \
    X(unload_module, cuModuleUnload, (cuda_module module))                                    \
    X(function, cuModuleGetFunction,                                                          \
      (cuda_function * function, cuda_module module, const char *name))                       \
    X(memory, cuMemGetInfo_v2, (size_t * free_bytes, size_t * total_bytes))                   \
    X(allocate, cuMemAlloc_v2, (cuda_address * address, size_t size))                         \
    X(release, cuMemFree_v2, (cuda_address address))                                          \
    X(allocate_pinned, cuMemHostAlloc, (void **memory, size_t size, unsigned flags))          \
    X(release_pinned, cuMemFreeHost, (void *memory))                                          \
    X(upload, cuMemcpyHtoDAsync_v2,                                                           \
      (cuda_address to, const void *from, size_t size, cuda_stream stream))                   \
    X(download, cuMemcpyDtoHAsync_v2,                                                         \
      (void *to, cuda_address from, size_t size, cuda_stream stream))                         \
    X(create_stream, cuStreamCreate, (cuda_stream * stream, unsigned flags))                  \
    X(destroy_stream, cuStreamDestroy_v2, (cuda_stream stream))                               \
    X(await_stream, cuStreamSynchronize, (cuda_stream stream))                                \
    X(launch, cuLaunchKernel,                                                                 \
      (cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,             \
       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,           \
       cuda_stream stream, void **arguments, void **extra))                                   \
    X(begin_capture, cuStreamBeginCapture_v2, (cuda_stream stream, int mode))                 \
    X(end_capture, cuStreamEndCapture, (cuda_stream stream, cuda_graph * graph))              \
    X(destroy_graph, cuGraphDestroy, (cuda_graph graph))                                      \
    X(instantiate, cuGraphInstantiateWithFlags,                                               \
      (cuda_graph_exec * exec, cuda_graph graph, unsigned long long flags))                   \
    X(launch_graph, cuGraphLaunch, (cuda_graph_exec exec, cuda_stream stream))                \
    X(destroy_exec, cuGraphExecDestroy, (cuda_graph_exec exec))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member. */
#define CUDA_MEMBER(member, symbol, parameters) int(*member) parameters;

/* The driver's calls, and the first GPU that CUDA_VISIBLE_DEVICES allows. */
struct cuda {
    CUDA_CALLS(CUDA_MEMBER)

    int ordinal;
    cuda_context context; /* NULL unless it is open */
    char model[96];
    int capability; /* 75 for 7.5 */
    int multiprocessors;
};

/* A .cu file as mk/rules.mk embeds it: NAME.cu gives `const struct cuda_code NAME_code`. The driver
 * compiles either text for any later GPU. */
struct cuda_code {
    const char *sm_75;
    const char *sm_80;
};

/* Makes the GPU's context current on this thread; other threads call set_context(). Fails with
 * ENODEV, also for a GPU that is too old for triga's kernels. */
int cuda_open(struct cuda *cuda, struct tg_error *err);
void cuda_close(struct cuda *cuda); /* Accepts one that is zeroed, or that failed to open. */

int cuda_load(const struct cuda *cuda, const struct cuda_code *code, cuda_module *module,
              struct tg_error *err);

/* Ends a stream's capture and makes it a graph to launch. If it is not whole, because queuing some
 * of it failed, this fails too and leaves `err` as it is. */
int cuda_finish_graph(const struct cuda *cuda, cuda_stream stream, bool is_whole,
                      cuda_graph_exec *exec, struct tg_error *err);

/* A share of 0 is not known, and stands for all. */
static inline uint64_t cuda_granted_bytes(size_t total_bytes, double share)
{
    return share > 0 ? (uint64_t)(share * (double)total_bytes) : total_bytes;
}

/* Turns a status into 0, or into -1 and an error with the code ENODEV. */
int cuda_check(const struct cuda *cuda, int status, const char *call, struct tg_error *err);

#define CUDA_CALL(cuda, err, call, ...) cuda_check(cuda, (cuda)->call(__VA_ARGS__), #call, err)
