#include "cli/design.h"

#include <errno.h>
#include <string.h>

#include "cli/shapes.h"
#include "common/fs.h"
#include "common/units.h"

#define BITSTREAM_LIMIT_BYTES (256 * TG_MIB)

static int check_bitstream(const char *path, struct tg_error *err)
{
    struct stat info;
    if (upload_check_regular(path, &info, err) < 0)
        return -1;
    if (info.st_size == 0 || (uint64_t)info.st_size > BITSTREAM_LIMIT_BYTES)
        return tg_fail(err, EINVAL, "%s is empty, or larger than the limit of %s", path,
                       tg_size_text(BITSTREAM_LIMIT_BYTES).text);
    return 0;
}

static int check_overlay(const char *path, struct tg_error *err)
{
    static const char magic[] = {'\xd0', '\x0d', '\xfe', '\xed'};
    struct tg_buffer blob = {0};
    int status = tg_read_file(path, TG_MIB, &blob, err);
    if (status < 0)
        err->code = EINVAL;
    else if (blob.size < sizeof magic || memcmp(blob.data, magic, sizeof magic) != 0)
        status = tg_fail(err, EINVAL, "%s is not a compiled overlay; make one with `dtc -@ -O dtb`",
                         path);
    tg_buffer_fini(&blob);
    return status;
}

static int confine(Triga__JobSpec *spec, struct tg_arena *arena, struct tg_error *err)
{
    if (spec->n_on == 0)
        MESSAGE_ADD(arena, spec, on, "fpga");
    for (size_t i = 0; i < spec->n_on; i++) {
        if (strcmp(shapes_device_type(spec->on[i], arena), "fpga") != 0)
            return tg_fail(err, EINVAL, "--bitstream needs an FPGA, which --on %s does not name",
                           spec->on[i]);
        spec->on[i] = tg_arena_format(arena, "%s,label=bitstreams", spec->on[i]);
    }
    return 0;
}

int design_check(struct submission *submission, struct tg_error *err)
{
    if (!submission->bitstream)
        return submission->overlay ? tg_fail(err, EINVAL, "--overlay needs its --bitstream") : 0;
    if (submission->spec.n_roles > 0)
        return tg_fail(err, EINVAL, "--bitstream is for a command without roles or --gang");
    if (check_bitstream(submission->bitstream, err) < 0)
        return tg_fail_within(err, "--bitstream");
    if (submission->overlay && check_overlay(submission->overlay, err) < 0)
        return tg_fail_within(err, "--overlay");
    return confine(&submission->spec, &submission->cli->arena, err);
}

/* The bitstream keeps its name, by which the overlay knows it. */
int design_stage(struct submission *submission, struct tg_error *err)
{
    if (!submission->bitstream)
        return 0;
    struct upload files;
    upload_init(&files, submission->cli);
    if (!upload_add_file(&files, submission->bitstream, basename(submission->bitstream), err) ||
        (submission->overlay && !upload_add_file(&files, submission->overlay, "overlay.dtbo", err)))
        return -1;
    submission->spec.design = upload_store(&files, err);
    return submission->spec.design ? 0 : -1;
}
