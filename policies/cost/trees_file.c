/* The file is two lines of text, "triga cost model VERSION" and the SHA-256 of the rest, and then a
 * struct trees as a little-endian machine holds it. It can always be made again from the history.
 */
#include "policies/cost/trees.h"

#include <assert.h>
#include <errno.h>
#include <math.h>

#include "common/digest.h"
#include "common/fs.h"
#include "common/units.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is little-endian");
static_assert(sizeof(struct trees) ==
                  24 + FEATURE_COUNT * sizeof(float) + 3 * sizeof(struct forest),
              "the file has no padding");

static void write_title(struct tg_buffer *out)
{
    tg_buffer_printf(out, "triga cost model %d\n", TREES_VERSION);
}

void trees_encode(const struct trees *trees, struct tg_buffer *out)
{
    write_title(out);
    tg_buffer_printf(out, "%s\n", tg_digest_of(trees, sizeof *trees).hex);
    tg_buffer_append(out, trees, sizeof *trees);
}

static bool are_sound(const struct trees *trees)
{
    return isfinite(trees->learned_until) && isfinite(trees->p90_spreads) &&
           forest_is_sound(&trees->order, FEATURE_COUNT) &&
           forest_is_sound(&trees->spread, FEATURE_COUNT) &&
           forest_is_sound(&trees->choice, CANDIDATE_FEATURES);
}

/* Returns what is wrong with the file, or NULL. */
static const char *decode(const struct tg_buffer *file, struct trees *trees)
{
    struct tg_buffer expected = {0};
    const char *fault = NULL;
    write_title(&expected);
    if (strncmp(tg_buffer_text(file), expected.data, expected.size) != 0)
        fault = "is not a cost model of this version of triga";
    else if (file->size >= sizeof *trees)
        memcpy(trees, file->data + file->size - sizeof *trees, sizeof *trees);

    tg_buffer_truncate(&expected, 0);
    trees_encode(trees, &expected);
    if (!fault && (file->size != expected.size ||
                   memcmp(file->data, expected.data, file->size) != 0 || !are_sound(trees)))
        fault = "is damaged";
    tg_buffer_fini(&expected);
    return fault;
}

struct trees *trees_read(const char *path, struct tg_error *err)
{
    struct tg_buffer file = {0};
    struct trees *trees = TG_NEW(struct trees);
    int status = tg_read_file(path, TG_MIB, &file, err);
    const char *fault = status == 0 ? decode(&file, trees) : NULL;
    if (fault)
        status = tg_fail(err, EINVAL, "%s %s", path, fault);
    tg_buffer_fini(&file);
    if (status == 0)
        return trees;
    free(trees);
    return NULL;
}
