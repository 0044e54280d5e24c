#include "agents/node/shepherd/dialogue.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "agents/node/shepherd/checkpoint.h"
#include "common/clock.h"
#include "proto/frame.h"

enum {
    READ_BYTES = 64 * 1024,
    MAX_OUTPUTS = 256, /* of one task, so that its end fits in a message */
};

static void add_inputs(Triga__WorkOrder *order, struct task *task, bool alone)
{
    const Triga__Assignment *assignment = task->assignment;
    uint32_t first = assignment->start->first_task;
    for (uint32_t number = task->number; number - first < assignment->n_task_inputs; number++) {
        if (number > task->number && (alone || line_stops_task(task->line, number)))
            break;
        const Triga__File *file = assignment->task_inputs[number - first];
        Triga__WorkOrder__Input *input =
            message_new(&task->arena, &triga__work_order__input__descriptor);
        input->file = bytes_of(file->digest);
        input->offset = file->offset;
        input->size_bytes = file->size_bytes;
        input->name = file->path;
        input->output_name = file->output_name;
        MESSAGE_ADD(&task->arena, order, inputs, input);
    }
    order->inputs_folder = bytes_of(task->paths->task_inputs);
    order->hand_back_s = task->hand_back_at_s - tg_monotonic_s();
}

int dialogue_open(struct dialogue *dialogue, int fd, struct task *task, const char *outputs,
                  bool alone)
{
    const Triga__Assignment *assignment = task->assignment;
    Triga__WorkOrder *order = message_new(&task->arena, &triga__work_order__descriptor);
    order->kind = task->spec->kind;
    for (size_t i = 0; i < task->spec->n_argv; i++)
        MESSAGE_ADD(&task->arena, order, arguments,
                    bytes_of(task_expand(task, task->spec->argv[i])));
    order->folder = bytes_of(task_worker_folder(task));
    if (task->spec->program[0]) /* The same model may come with other labels under the same name. */
        order->warm_key =
            tg_arena_format(&task->arena, "%s %s", task->spec->program, task->spec->inputs);
    order->output_folder = bytes_of(outputs);
    order->device_type = assignment->start->device_type;
    order->threads = task_threads(task);
    order->device_milli = assignment->start->n_grants ? assignment->start->grants[0]->milli : 0;
    if (checkpoint_is_wanted(task))
        order->checkpoint_folder = bytes_of(task->paths->checkpoint);
    order->member = assignment->start->member;
    if (!outputs)
        add_inputs(order, task, alone);

    dialogue->next_task = task->number;
    dialogue->tasks_due = order->n_inputs > 0 ? (uint32_t)order->n_inputs : 1;
    struct tg_error dead;
    return frame_write(fd, order, &dead);
}

void dialogue_close(struct dialogue *dialogue)
{
    if (dialogue->outputs)
        fclose(dialogue->outputs);
    tg_buffer_fini(&dialogue->heard);
    *dialogue = (struct dialogue){0};
}

static bool hear_more(struct dialogue *dialogue, int fd, struct watch *watch)
{
    struct tg_buffer *heard = &dialogue->heard;
    tg_buffer_consume(heard, dialogue->used_bytes);
    dialogue->used_bytes = 0;
    if (!watch_until_readable(watch, fd))
        return false;
    size_t before = heard->size;
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, tg_buffer_extend(heard, READ_BYTES), READ_BYTES));
    tg_buffer_truncate(heard, before + (got > 0 ? (size_t)got : 0));
    return got > 0;
}

/* Replaces what `latest` holds. NULL also if the worker talks nonsense. */
static const Triga__WorkUpdate *next_update(struct dialogue *dialogue, int fd, struct watch *watch,
                                            struct tg_arena *latest)
{
    struct tg_arena arena = {0};
    struct tg_error err;
    void *update = NULL;
    int found;
    do
        found = frame_next(&dialogue->heard, &dialogue->used_bytes, &arena,
                           &triga__work_update__descriptor, &update, &err);
    while (found == 0 && hear_more(dialogue, fd, watch));
    tg_arena_fini(latest);
    *latest = arena;
    return found > 0 ? update : NULL;
}

static void blame_disk(struct task *task)
{
    task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "staging_failed",
              "cannot write its outputs on the node: %s", strerror(errno));
}

static void keep_output(struct dialogue *dialogue, struct task *task,
                        const Triga__WorkOutput *output)
{
    Triga__TaskEnd *end = &task->end;
    bool is_new = output->name.len > 0;
    if (is_new ? end->n_outputs == MAX_OUTPUTS || output->name.len > PATH_MAX : !end->n_outputs) {
        task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "staging_failed",
                  "it has more than %d outputs, or a name that is too long", MAX_OUTPUTS);
        return;
    }
    if (!dialogue->outputs && !(dialogue->outputs = fopen(task->paths->outputs, "ae"))) {
        blame_disk(task);
        return;
    }
    if (is_new) {
        Triga__File *file = message_new(&task->arena, &triga__file__descriptor);
        file->path = bytes_of(tg_arena_strdup(&task->arena, bytes_text(output->name)));
        file->offset = (uint64_t)ftello(dialogue->outputs);
        MESSAGE_ADD(&task->arena, end, outputs, file);
    }
    end->outputs[end->n_outputs - 1]->size_bytes += output->data.len;
    if (fwrite(bytes_text(output->data), 1, output->data.len, dialogue->outputs) <
            output->data.len ||
        fflush(dialogue->outputs) != 0)
        blame_disk(task);
}

static void count_result(struct dialogue *dialogue, const Triga__WorkResult *result)
{
    dialogue->next_task++;
    if (--dialogue->tasks_due == 0 || !result->more)
        dialogue_close(dialogue);
}

const Triga__WorkResult *dialogue_await(struct dialogue *dialogue, int fd, struct watch *watch)
{
    struct task *task = watch->task;
    const Triga__WorkResult *result = NULL;
    const Triga__WorkUpdate *update;
    struct tg_arena latest = {0};
    while (!result && dialogue->tasks_due && (update = next_update(dialogue, fd, watch, &latest))) {
        bool is_ours = dialogue->next_task == task->number;
        if (update->body_case == TRIGA__WORK_UPDATE__BODY_RESULT) {
            result = is_ours ? message_copy(&task->arena, update->result) : NULL;
            count_result(dialogue, update->result);
        } else if (update->body_case == TRIGA__WORK_UPDATE__BODY_OUTPUT && is_ours) {
            keep_output(dialogue, task, update->output);
        } else if (update->body_case == TRIGA__WORK_UPDATE__BODY_PROGRESS) {
            gauges_absorb(&task->line->gauges, update->progress);
            line_ring_for_progress(task->line);
        }
    }
    tg_arena_fini(&latest);
    return result;
}
