/* operation.h - NNG's asynchronous operations, made to finish on a libuv loop's thread. */
#pragma once

#include <nng/nng.h>
#include <stdbool.h>
#include <uv.h>

struct operation_queue {
    uv_async_t wake; /* Its owner closes it, once no operation is pending. */
    uv_mutex_t lock;
    struct operation *finished;                     /* under the lock */
    void (*drained)(struct operation_queue *queue); /* after each wake */
};

/* One at a time. Without an `aio`, it can only be posted. */
struct operation {
    struct operation_queue *queue;
    nng_aio *aio;
    bool pending;
    void (*finish)(struct operation *operation);
    struct operation *prev, *next;
};

void operation_queue_init(struct operation_queue *queue, uv_loop_t *loop,
                          void (*drained)(struct operation_queue *queue));
void operation_queue_fini(struct operation_queue *queue);

void operation_init(struct operation *operation, struct operation_queue *queue,
                    void (*finish)(struct operation *operation));

/* It must not be pending. Waits for NNG's thread to let go of it, and so of the queue. */
void operation_fini(struct operation *operation);

/* Returns the aio to give to NNG at once. `data` may be NULL. */
nng_aio *operation_begin(struct operation *operation, void *data, size_t size);

/* Has it finish in a later turn of the loop, without NNG. Does nothing if it is pending. */
void operation_post(struct operation *operation);
