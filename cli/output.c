#include "cli/output.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/remote.h"
#include "common/text.h"

/* Past either limit, a line is ended early. */
enum {
    MAX_LINE_BYTES = 1 << 20,
    MAX_UNFINISHED = 1024,
};

/* An attempt runs one task at a time, so it has at most one of these for each stream. */
struct output_line {
    uint64_t attempt;
    uint32_t task;
    bool is_error;
    struct tg_buffer text;
};

int output_write(int fd, const char *data, size_t size)
{
    while (size > 0) {
        /* A signal ends only the write that it meets, so after one no write may wait. */
        bool hurried = interrupt_signal();
        if (hurried && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) != 1) {
            errno = EINTR;
            return -1;
        }
        ssize_t wrote = write(fd, data, hurried && size > PIPE_BUF ? PIPE_BUF : size);
        if (wrote < 0 && errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (wrote < 0 && errno != EINTR)
            return -1;
        data += wrote > 0 ? wrote : 0;
        size -= wrote > 0 ? (size_t)wrote : 0;
    }
    return 0;
}

static int emit(struct output *output, bool is_error, const char *data, size_t size,
                struct tg_error *err)
{
    int fd = output->fds[is_error];
    if (fd < 0) {
        tg_buffer_append(&output->kept[is_error], data, size);
    } else if (!output->broken && output_write(fd, data, size) < 0) {
        output->broken = true;
        return tg_fail_errno(err, "cannot write the job's output");
    }
    return 0;
}

/* Emits the first `size` bytes as whole lines, and drops them. */
static int emit_lines(struct output *output, struct output_line *line, size_t size,
                      struct tg_error *err)
{
    struct target_text label = {""};
    if (output->style == OUTPUT_LABELLED)
        label = target_text(target_of_task(output->target.job, output->spec, line->task));

    struct tg_buffer lines = {0};
    for (size_t start = 0; start < size;) {
        const char *from = line->text.data + start;
        const char *newline = memchr(from, '\n', size - start);
        size_t length = newline ? (size_t)(newline - from) : size - start;
        if (*label.text)
            tg_buffer_printf(&lines, "[%s] ", label.text);
        tg_buffer_append(&lines, from, length);
        tg_buffer_append(&lines, "\n", 1);
        start += length + 1;
    }
    tg_buffer_consume(&line->text, size);
    int status = emit(output, line->is_error, lines.data, lines.size, err);
    tg_buffer_fini(&lines);
    return status;
}

static int end_line(struct output *output, size_t index, struct tg_error *err)
{
    struct output_line *line = output->unfinished.items[index];
    TG_REMOVE(&output->unfinished, index);
    int status = emit_lines(output, line, line->text.size, err);
    tg_buffer_fini(&line->text);
    free(line);
    return status;
}

static size_t find_line(struct output *output, const Triga__LogRecord *record, bool is_error)
{
    for (size_t i = 0; i < output->unfinished.count; i++) {
        const struct output_line *line = output->unfinished.items[i];
        if (line->attempt == record->attempt && line->is_error == is_error)
            return i;
    }
    struct output_line line = {record->attempt, record->task, is_error, {0}};
    TG_PUSH(&output->unfinished, tg_memdup(&line, sizeof line));
    return output->unfinished.count - 1;
}

static int add_to_line(struct output *output, const Triga__LogRecord *record, const void *data,
                       size_t size, struct tg_error *err)
{
    bool is_error = record->stream != TRIGA__LOG_RECORD__STREAM__OUTPUT;
    size_t index = find_line(output, record, is_error);
    struct output_line *line = output->unfinished.items[index];
    if (line->task != record->task && emit_lines(output, line, line->text.size, err) < 0)
        return -1;
    line->task = record->task;
    tg_buffer_append(&line->text, data, size);

    const char *last = memrchr(tg_buffer_text(&line->text), '\n', line->text.size);
    if (last && emit_lines(output, line, (size_t)(last + 1 - line->text.data), err) < 0)
        return -1;
    if (line->text.size == 0 || line->text.size > MAX_LINE_BYTES)
        return end_line(output, index, err);
    return output->unfinished.count > MAX_UNFINISHED ? end_line(output, 0, err) : 0;
}

static int take_bytes(struct output *output, const Triga__LogRecord *record, const void *data,
                      size_t size, struct tg_error *err)
{
    if (output->style != OUTPUT_RAW)
        return add_to_line(output, record, data, size, err);
    return emit(output, record->stream != TRIGA__LOG_RECORD__STREAM__OUTPUT, data, size, err);
}

static int take_record(struct output *output, const Triga__LogRecord *record, struct tg_error *err)
{
    output->started = true;
    if (record->stream != TRIGA__LOG_RECORD__STREAM__NOTICE)
        return take_bytes(output, record, record->data.data, record->data.len, err);

    const char *text = bytes_text(record->data);
    char *sentence = tg_memdup(text, strlen(text) - tg_text_ends_with(text, "\n"));
    char *printable = tg_text_printable(sentence);
    char *notice = tg_format("triga: %s\n", printable);
    int status = take_bytes(output, record, notice, strlen(notice), err);
    free(notice);
    free(printable);
    free(sentence);
    return status;
}

static int take_page(struct output *output, const Triga__LogPage *page, struct tg_error *err)
{
    output->offset = page->next_offset;
    for (size_t i = 0; i < page->n_records; i++)
        if (take_record(output, page->records[i], err) < 0)
            return -1;
    return 0;
}

int output_copy(struct output *output, struct cli *cli, bool follow, Triga__JobStatus **settled,
                struct tg_error *err)
{
    int status = 0;
    for (bool more = true; more;) {
        struct tg_arena arena = {0};
        const Triga__LogPage *page =
            remote_read_log(cli, output->target, output->offset, follow, &arena, err);
        status = page ? take_page(output, page, err) : -1;
        more = status == 0 && (page->more || (follow && !page->settled));
        if (status == 0 && follow && !more)
            *settled = message_copy(&cli->arena, page->settled);
        tg_arena_fini(&arena);
    }
    return status;
}

void output_flush(struct output *output)
{
    struct tg_error unused;
    while (output->unfinished.count > 0)
        end_line(output, 0, &unused);
}

void output_fini(struct output *output)
{
    output_flush(output);
    TG_ARRAY_FREE(&output->unfinished);
    tg_buffer_fini(&output->kept[0]);
    tg_buffer_fini(&output->kept[1]);
}
