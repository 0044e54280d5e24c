#include "policies/rl/file.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/alloc.h"
#include "common/digest.h"
#include "common/embed.h"
#include "common/fs.h"
#include "common/units.h"

TG_EMBED_TEXT(rl_shipped_text, "policies/rl/shipped.policy");

enum {
    VERSION = 1,
    ROWS = RL_INPUTS + RL_SCORES,
    LARGEST_BYTES = 64 * 1024,
    LARGEST_WEIGHT = 1000, /* keeps the scores finite */
};

static const char magic[] = "triga-dispatch-policy";
static const char spaces[] = " \t\r\n";

struct row {
    const char *name;
    size_t first; /* among all the weights */
    size_t count;
};

static struct row row_at(size_t index)
{
    if (index < RL_INPUTS)
        return (struct row){rl_input_name(index), index * RL_ROW, RL_ROW};
    size_t score = index - RL_INPUTS;
    return (struct row){score ? "gate" : "rank", (size_t)RL_INPUTS * RL_ROW + score * RL_HIDDEN,
                        RL_HIDDEN};
}

/* Appends all but the last line, and returns the checksum for that. */
static struct tg_digest print_rows(struct tg_buffer *text, const union rl_weights *weights)
{
    tg_buffer_printf(text, "%s %d\n", magic, VERSION);
    for (size_t index = 0; index < ROWS; index++) {
        struct row row = row_at(index);
        tg_buffer_printf(text, "%s", row.name);
        for (size_t i = 0; i < row.count; i++)
            tg_buffer_printf(text, " %.9g", weights->all[row.first + i]);
        tg_buffer_printf(text, "\n");
    }
    return tg_digest_of(text->data, text->size);
}

static const char *next_word(char **rest)
{
    const char *word = strtok_r(*rest, spaces, rest);
    return word ? word : "";
}

static int parse_heading(char **rest, struct tg_error *err)
{
    if (strcmp(next_word(rest), magic) != 0)
        return tg_fail(err, EINVAL,
                       "it is not a dispatch policy, which starts with '%s'; "
                       "`triga sim train` makes one",
                       magic);
    int64_t version;
    if (tg_parse_integer(next_word(rest), 1, INT32_MAX, &version, err) < 0)
        return tg_fail(err, EINVAL, "it is damaged: it has no version");
    if (version > VERSION)
        return tg_fail(err, EINVAL,
                       "it has version %d, and this triga reads up to %d; upgrade triga",
                       (int)version, VERSION);
    return 0;
}

static int parse_row(char **rest, struct row row, union rl_weights *weights, struct tg_error *err)
{
    if (strcmp(next_word(rest), row.name) != 0)
        return tg_fail(err, EINVAL, "it is damaged: the row '%s' is missing", row.name);
    for (size_t i = 0; i < row.count; i++) {
        const char *word = next_word(rest);
        double weight;
        if (!*word)
            return tg_fail(err, EINVAL, "it is damaged: it ends within the row '%s'", row.name);
        if (tg_parse_real(word, -LARGEST_WEIGHT, LARGEST_WEIGHT, &weight, err) < 0)
            return tg_fail_within(err, "it is damaged in the row '%s'", row.name);
        weights->all[row.first + i] = (float)weight;
    }
    return 0;
}

static int parse_words(char *rest, union rl_weights *weights, struct tg_error *err)
{
    if (parse_heading(&rest, err) < 0)
        return -1;
    for (size_t index = 0; index < ROWS; index++)
        if (parse_row(&rest, row_at(index), weights, err) < 0)
            return -1;

    struct tg_buffer rows = {0};
    struct tg_digest checksum = print_rows(&rows, weights);
    tg_buffer_fini(&rows);
    if (strcmp(next_word(&rest), "sha256") != 0)
        return tg_fail(err, EINVAL, "it is damaged: the checksum is missing");
    if (strcmp(next_word(&rest), checksum.hex) != 0)
        return tg_fail(err, EINVAL, "it is damaged: the weights do not match the checksum");
    if (*next_word(&rest))
        return tg_fail(err, EINVAL, "it is damaged: something follows the checksum");
    return 0;
}

int rl_file_parse(const char *text, union rl_weights *weights, struct tg_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    char *words = tg_strdup(text);
    int status = parse_words(words, weights, err);
    free(words);
    return status;
}

int rl_file_read(const char *path, union rl_weights *weights, struct tg_error *err)
{
    struct tg_buffer text = {0};
    int status = tg_read_file(path, LARGEST_BYTES, &text, err);
    if (status == 0 && rl_file_parse(tg_buffer_text(&text), weights, err) < 0)
        status = tg_fail_within(err, "cannot use %s", path);
    tg_buffer_fini(&text);
    return status;
}

int rl_file_write(const char *path, const union rl_weights *weights, struct tg_error *err)
{
    struct tg_buffer text = {0};
    struct tg_digest checksum = print_rows(&text, weights);
    tg_buffer_printf(&text, "sha256 %s\n", checksum.hex);
    int status = tg_replace_file(path, text.data, text.size, 0666, err);
    tg_buffer_fini(&text);
    return status;
}

union rl_weights rl_weights_shipped(void)
{
    union rl_weights weights;
    struct tg_error err;
    if (rl_file_parse(rl_shipped_text, &weights, &err) < 0)
        abort();
    return weights;
}
