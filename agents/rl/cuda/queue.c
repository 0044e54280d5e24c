#include "agents/rl/cuda/queue.h"

#include "agents/rl/cuda/layout.h"

#define AS_NAME(name) #name,

#define UNLESS_FAILED(queue, call, ...)                                                           \
    ((queue)->failure.code == 0 ? CUDA_CALL(&(queue)->cuda, &(queue)->failure, call, __VA_ARGS__) \
                                : -1)

extern const struct cuda_code train_code;

int queue_open(struct queue *queue, const char *collector, struct tg_error *err)
{
    const char *names[TRAIN_KERNEL_COUNT] = {TRAIN_KERNELS(AS_NAME) collector};
    *queue = (struct queue){0};
    if (cuda_open(&queue->cuda, err) < 0 ||
        cuda_load(&queue->cuda, &train_code, &queue->module, err) < 0)
        return -1;
    for (size_t i = 0; i < TRAIN_KERNEL_COUNT; i++)
        UNLESS_FAILED(queue, function, &queue->kernels[i], queue->module, names[i]);
    UNLESS_FAILED(queue, create_stream, &queue->stream, CUDA_STREAM_NON_BLOCKING);
    return queue_wait(queue, err);
}

void queue_close(struct queue *queue)
{
    struct cuda *cuda = &queue->cuda;
    if (queue->recording)
        cuda->destroy_exec(queue->recording);
    if (queue->stream)
        cuda->destroy_stream(queue->stream);
    TG_FOREACH (address, &queue->allocations)
        cuda->release(*address);
    TG_ARRAY_FREE(&queue->allocations);
    if (queue->module)
        cuda->unload_module(queue->module);
    cuda_close(cuda);
}

cuda_address queue_allocate(struct queue *queue, size_t size)
{
    cuda_address address = 0;
    if (UNLESS_FAILED(queue, allocate, &address, size) == 0)
        TG_PUSH(&queue->allocations, address);
    return address;
}

void queue_upload(struct queue *queue, cuda_address to, const void *from, size_t size)
{
    UNLESS_FAILED(queue, upload, to, from, size, queue->stream);
}

void queue_download(struct queue *queue, void *to, cuda_address from, size_t size)
{
    UNLESS_FAILED(queue, download, to, from, size, queue->stream);
}

void queue_launch(struct queue *queue, enum train_kernel kernel, uint32_t blocks,
                  struct train_arguments *run)
{
    bool runs_network =
        kernel == TRAIN_collect || kernel == TRAIN_assess || kernel == TRAIN_differentiate;
    unsigned shared_bytes = runs_network ? layout_shared_bytes(run) : 0;
    unsigned threads = kernel == TRAIN_shuffle ? TRAIN_SHUFFLE_BLOCK : TRAIN_BLOCK;
    UNLESS_FAILED(queue, launch, queue->kernels[kernel], blocks, 1, 1, threads, 1, 1, shared_bytes,
                  queue->stream, (void *[]){run}, NULL);
}

void queue_begin_recording(struct queue *queue)
{
    UNLESS_FAILED(queue, begin_capture, queue->stream, CUDA_CAPTURE_THREAD_LOCAL);
}

void queue_end_recording(struct queue *queue)
{
    cuda_finish_graph(&queue->cuda, queue->stream, queue->failure.code == 0, &queue->recording,
                      &queue->failure);
}

void queue_replay(struct queue *queue)
{
    UNLESS_FAILED(queue, launch_graph, queue->recording, queue->stream);
}

int queue_wait(struct queue *queue, struct tg_error *err)
{
    if (UNLESS_FAILED(queue, await_stream, queue->stream) == 0)
        return 0;
    *err = queue->failure;
    return -1;
}
