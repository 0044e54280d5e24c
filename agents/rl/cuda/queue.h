/* queue.h - a GPU with the kernels of PPO, and one stream of work for it.
 *
 * Work is only queued, and no call that queues it fails. The first error is kept, later calls do
 * nothing, and queue_wait() reports it. The host's side of a copy must last until then. */
#pragma once

#include "agents/devices/cuda.h"
#include "agents/rl/cuda/kernels.h"
#include "common/array.h"

struct queue {
    struct cuda cuda;
    cuda_module module;
    cuda_function kernels[TRAIN_KERNEL_COUNT];
    cuda_stream stream;
    cuda_graph_exec recording;
    TG_ARRAY(cuda_address) allocations;
    struct tg_error failure; /* Its code is 0 while all is well. */
};

/* `collector` names the task's kernel. Call queue_close() even if it fails. */
int queue_open(struct queue *queue, const char *collector, struct tg_error *err);
void queue_close(struct queue *queue);

/* The memory lasts as long as the queue. */
cuda_address queue_allocate(struct queue *queue, size_t size);

void queue_upload(struct queue *queue, cuda_address to, const void *from, size_t size);
void queue_download(struct queue *queue, void *to, cuda_address from, size_t size);
void queue_launch(struct queue *queue, enum train_kernel kernel, uint32_t blocks,
                  struct train_arguments *run);

/* Launches between the first two become a CUDA graph, which the third queues. There is one. */
void queue_begin_recording(struct queue *queue);
void queue_end_recording(struct queue *queue);
void queue_replay(struct queue *queue);

int queue_wait(struct queue *queue, struct tg_error *err);
