#include "sim/readers/source.h"

#include <errno.h>
#include <zlib.h>

#include "common/text.h"
#include "common/units.h"

enum {
    CHUNK_BYTES = 1 << 16
};

static const uint64_t limit_bytes = TG_GIB;

static int read_all(gzFile file, const char *path, struct tg_buffer *contents, struct tg_error *err)
{
    char chunk[CHUNK_BYTES];
    for (int size; (size = gzread(file, chunk, sizeof chunk)) > 0;) {
        if (contents->size + (size_t)size > limit_bytes)
            return tg_fail(err, EINVAL, "%s holds more than %s; take a shorter period", path,
                           tg_size_text(limit_bytes).text);
        tg_buffer_append(contents, chunk, (size_t)size);
    }

    int code;
    const char *message = gzerror(file, &code); /* zlib puts the path in it */
    if (code != Z_OK)
        return tg_fail(err, EINVAL, "cannot read %s", message);
    return 0;
}

int source_read(const char *path, struct tg_buffer *contents, struct tg_error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        tg_error_set_errno(err, "cannot open %s", path);
        err->code = EINVAL;
        return -1;
    }
    int status = read_all(file, path, contents, err);
    gzclose(file);
    return status;
}

const char *source_text(const struct tg_buffer *contents)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *text = tg_buffer_text(contents);
    return tg_text_starts_with(text, mark) ? text + sizeof mark - 1 : text;
}
