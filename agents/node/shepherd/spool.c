#include "agents/node/shepherd/spool.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

/* The first output waits just long enough for a short task to end, so that both travel together.
 * A steady stream is passed on in batches. */
static const double first_delay_s = 0.003;
static const double batch_s = 0.04;

void spool_init(struct spool *spool, const char *path, uint64_t limit_bytes, struct line *line)
{
    *spool = (struct spool){
        .path = path,
        .line = line,
        .limit_bytes = limit_bytes ? limit_bytes : UINT64_MAX,
        .file.fd = -1,
    };
}

void spool_fini(struct spool *spool)
{
    records_close(&spool->file);
}

static void announce(struct spool *spool)
{
    double now_s = tg_monotonic_s();
    spool->line->log_bytes = spool->file.offset;
    line_ring(spool->line, now_s > spool->quiet_until_s ? first_delay_s : batch_s);
    spool->quiet_until_s = now_s + batch_s;
}

static int store(struct spool *spool, Triga__LogRecord__Stream stream, const void *data,
                 size_t size)
{
    Triga__LogRecord record = TRIGA__LOG_RECORD__INIT;
    record.task = spool->task;
    record.stream = stream;
    record.data = (ProtobufCBinaryData){size, (uint8_t *)data};

    struct tg_error err;
    if (spool->file.fd < 0 && records_open(&spool->file, spool->path, O_WRONLY | O_CREAT, &err) < 0)
        return -1;
    if (records_append(&spool->file, &record, &err) < 0)
        return -1;
    announce(spool);
    return 0;
}

void spool_notice(struct spool *spool, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    char *printable = tg_text_printable(text);
    char *notice = tg_format("%s\n", printable);
    store(spool, TRIGA__LOG_RECORD__STREAM__NOTICE, notice, strlen(notice));
    free(notice);
    free(printable);
}

void spool_write(struct spool *spool, Triga__LogRecord__Stream stream, const void *data,
                 size_t size)
{
    size_t kept = (size_t)TG_MIN(size, spool->limit_bytes - spool->kept_bytes);
    if (kept > 0 && store(spool, stream, data, kept) < 0)
        spool->unwritable_bytes += kept;
    else
        spool->kept_bytes += kept;

    if (kept < size && spool->over_limit_bytes == 0)
        spool_notice(spool, "the output has reached its limit of %s; the task runs on",
                     tg_size_text(spool->limit_bytes).text);
    spool->over_limit_bytes += size - kept;
}

void spool_begin_task(struct spool *spool, uint32_t task)
{
    spool->task = task;
    spool->kept_bytes = 0;
    spool->over_limit_bytes = 0;
    spool->unwritable_bytes = 0;
}

void spool_end_task(struct spool *spool)
{
    if (spool->over_limit_bytes > 0)
        spool_notice(spool, "%s of output was dropped; to keep it all, write it to a file",
                     tg_size_text(spool->over_limit_bytes).text);
    if (spool->unwritable_bytes > 0)
        spool_notice(spool, "%s of output was dropped because the node's disk would not take it",
                     tg_size_text(spool->unwritable_bytes).text);
}
