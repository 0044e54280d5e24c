/* The ZIP archive that may follow a model in its file. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>

#include "agents/infer/tflite/tflite.h"

static bool is_wanted(struct archive_entry *entry, const char *name)
{
    const char *path = archive_entry_pathname(entry);
    if (!path)
        return false;
    return *name ? strcmp(path, name) == 0 : strcasestr(path, "label") != NULL;
}

static bool find_entry(struct archive *archive, const char *name)
{
    struct archive_entry *entry;
    for (;;) {
        int status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
        if (is_wanted(entry, name))
            return true;
    }
}

static int read_entry(struct archive *archive, size_t limit_bytes, struct tg_buffer *out,
                      struct tg_error *err)
{
    char block[4096];
    for (la_ssize_t got; (got = archive_read_data(archive, block, sizeof block)) != 0;) {
        if (got < 0)
            return tg_fail(err, EINVAL, "its embedded labels are damaged; copy the file again");
        if (out->size + (size_t)got > limit_bytes)
            return tg_fail(err, EINVAL, "its embedded labels are over %zu bytes", limit_bytes);
        tg_buffer_append(out, block, (size_t)got);
    }
    return 0;
}

int tflite_read_labels(const void *data, size_t size, const char *name, size_t limit_bytes,
                       struct tg_buffer *out, struct tg_error *err)
{
    struct archive *archive = archive_read_new();
    if (!archive)
        return tg_fail(err, ENOMEM, "out of memory");

    int status = 0;
    archive_read_support_format_zip_seekable(archive);
    bool has_archive = archive_read_open_memory(archive, data, size) == ARCHIVE_OK;
    if (has_archive && find_entry(archive, name))
        status = read_entry(archive, limit_bytes, out, err);
    else if (!has_archive && *name)
        status = tg_fail(err, EINVAL,
                         "the file is truncated: it should end in an archive that holds %s; copy "
                         "it again, or give --labels",
                         name);
    archive_read_free(archive);
    return status;
}
