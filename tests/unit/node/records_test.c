#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agents/node/records.h"
#include "proto/frame.h"
#include "proto/job.pb-c.h"
#include "tests/unit/scratch.h"

static struct records writer;
static struct records reader;
static struct tg_error err;

static void open_both(void)
{
    scratch_enter();
    cr_assert_eq(records_open(&writer, "records", O_WRONLY | O_CREAT, &err), 0);
    cr_assert_eq(records_open(&reader, "records", O_RDONLY, &err), 0);
}

static void close_both(void)
{
    records_close(&writer);
    records_close(&reader);
    scratch_remove();
}

TestSuite(records, .init = open_both, .fini = close_both, .timeout = 10);

static Triga__LogRecord record_of(size_t size)
{
    static uint8_t zeros[100000];
    Triga__LogRecord record = TRIGA__LOG_RECORD__INIT;
    record.data = (ProtobufCBinaryData){size, zeros};
    return record;
}

static int append(size_t size)
{
    Triga__LogRecord record = record_of(size);
    return records_append(&writer, &record, &err);
}

/* The size of the next record's data, or 0 if there is none yet. */
static size_t next_size(void)
{
    struct tg_arena arena = {0};
    void *record;
    int found = records_next(&reader, &arena, &triga__log_record__descriptor, &record, &err);
    cr_assert_geq(found, 0);
    size_t size = found ? ((Triga__LogRecord *)record)->data.len : 0;
    tg_arena_fini(&arena);
    return size;
}

Test(records, come_back_in_order_whatever_their_size)
{
    for (size_t size = 1; size < 100000; size += size / 2 + 1)
        cr_assert_eq(append(size), 0);
    for (size_t size = 1; size < 100000; size += size / 2 + 1)
        cr_assert_eq(next_size(), size);
    cr_assert_eq(next_size(), 0);
    cr_assert_eq(reader.offset, writer.offset);
}

Test(records, a_part_is_not_read_until_it_is_whole)
{
    struct tg_buffer frame = {0};
    Triga__LogRecord record = record_of(20);
    frame_append(&frame, &record);
    for (size_t i = 0; i < frame.size; i++) {
        cr_assert_eq(next_size(), 0);
        cr_assert_eq(write(writer.fd, frame.data + i, 1), 1);
    }
    cr_assert_eq(next_size(), 20);
    tg_buffer_fini(&frame);
}

Test(records, one_that_does_not_fit_leaves_no_trace)
{
    struct rlimit unlimited;
    getrlimit(RLIMIT_FSIZE, &unlimited);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, unlimited.rlim_max});
    int results[] = {append(10), append(500), append(5)};
    setrlimit(RLIMIT_FSIZE, &unlimited);

    cr_assert(results[0] == 0 && results[1] == -1 && results[2] == 0);
    cr_assert_eq(next_size(), 10);
    cr_assert_eq(next_size(), 5);
    cr_assert_eq(next_size(), 0);
}
