#include "proto/operation.h"

#include <stdlib.h>
#include <utlist.h>

#include "common/macros.h"

/* The only function that runs on NNG's threads. */
static void queue_finished(void *argument)
{
    struct operation *operation = argument;
    struct operation_queue *queue = operation->queue;
    uv_mutex_lock(&queue->lock);
    DL_APPEND(queue->finished, operation);
    uv_mutex_unlock(&queue->lock);
    uv_async_send(&queue->wake);
}

static void run_finished(uv_async_t *wake)
{
    struct operation_queue *queue = TG_CONTAINER(wake, struct operation_queue, wake);
    uv_mutex_lock(&queue->lock);
    struct operation *operation = queue->finished;
    queue->finished = NULL;
    uv_mutex_unlock(&queue->lock);

    while (operation) {
        struct operation *next = operation->next;
        operation->pending = false;
        operation->finish(operation);
        operation = next;
    }
    queue->drained(queue);
}

void operation_queue_init(struct operation_queue *queue, uv_loop_t *loop,
                          void (*drained)(struct operation_queue *queue))
{
    *queue = (struct operation_queue){.drained = drained};
    uv_mutex_init(&queue->lock);
    uv_async_init(loop, &queue->wake, run_finished);
}

void operation_queue_fini(struct operation_queue *queue)
{
    uv_mutex_destroy(&queue->lock);
}

void operation_init(struct operation *operation, struct operation_queue *queue,
                    void (*finish)(struct operation *operation))
{
    *operation = (struct operation){.queue = queue, .finish = finish};
    if (nng_aio_alloc(&operation->aio, queue_finished, operation) != 0)
        abort(); /* out of memory */
}

void operation_fini(struct operation *operation)
{
    nng_aio_free(operation->aio);
}

nng_aio *operation_begin(struct operation *operation, void *data, size_t size)
{
    nng_iov vector = {data, size};
    if (data)
        nng_aio_set_iov(operation->aio, 1, &vector);
    operation->pending = true;
    return operation->aio;
}

void operation_post(struct operation *operation)
{
    if (!operation->pending) {
        operation->pending = true;
        queue_finished(operation);
    }
}
