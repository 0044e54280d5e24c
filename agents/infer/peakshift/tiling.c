#include "agents/infer/peakshift/tiling.h"

#include "common/macros.h"

/* Walks from `first` to `end` in pieces that grow from `next` to `most`. */
struct cut {
    int first;
    int count;
    int end;
    int next;
    int most;
    int growth;
};

/* Rows of one image, and blocks of them. */
struct piece {
    int image;
    int first_row;
    int rows;
    int first_block;
    int blocks;
};

/* One stage being scheduled. */
struct walk {
    const struct stage *stage;
    const struct kernel *kernel;
    struct schedule *schedule;
    int band_rows;
    int group_blocks;
    bool streams; /* the inner operand is fetched for every turn of the outer loop */

    struct region features; /* what the next tile finds in the banks */
    int first_weighted_block;
};

static bool cut_next(struct cut *cut)
{
    cut->first += cut->count;
    cut->count = TG_MIN(cut->next, cut->end - cut->first);
    cut->next = (int)TG_MIN((int64_t)cut->next << cut->growth, cut->most);
    return cut->count > 0;
}

/* The size, a multiple of `unit`, that cuts `total` most evenly into as few pieces as `most` does.
 * If `most` is below the unit, it is the unit. */
static int even_size(int total, int most, int unit)
{
    int units = divide_up(total, unit);
    int pieces = most >= total ? 1 : divide_up(units, TG_MAX(most / unit, 1));
    return divide_up(units, pieces) * unit;
}

static struct cut even_cut(int first, int count, int most, int unit)
{
    int size = even_size(count, most, unit);
    return (struct cut){.first = first, .end = first + count, .next = size, .most = size};
}

static struct cut ramped_cut(const struct stage *stage, int first, int count, int most, int unit)
{
    struct cut cut = even_cut(first, count, most, unit);
    cut.next = round_up(TG_MAX(cut.most >> stage->knobs[TILING_RAMP], 1), unit);
    cut.growth = 1 + stage->knobs[TILING_GROWTH];
    return cut;
}

/* The most output rows whose input fits so many words of a plane. */
static int rows_within(const struct kernel *kernel, int words)
{
    if (kernel->in.image_words <= words)
        return kernel->out.height;
    int fits = 0;
    int too_many = kernel->out.height + 1;
    while (too_many - fits > 1) {
        int rows = (fits + too_many) / 2;
        *(kernel_input_words(kernel, rows) <= words ? &fits : &too_many) = rows;
    }
    return fits;
}

static int top_row(const struct kernel *kernel, int output_row)
{
    return output_row * kernel->window.rows.stride - kernel->window.rows.padding;
}

static struct region whole_beats(int first_plane, int planes, int first_word, int end_word)
{
    first_word -= first_word % CORE_BEAT_WORDS;
    return (struct region){first_plane, planes, first_word,
                           round_up(end_word - first_word, CORE_BEAT_WORDS)};
}

/* Rows that see nothing but padding still load one row, to keep every transfer alike. */
static void load_features(struct walk *walk, const struct piece *piece)
{
    const struct kernel *kernel = walk->kernel;
    const struct layout *in = &kernel->in;
    const struct infer_axis *axis = &kernel->window.rows;
    int top = top_row(kernel, piece->first_row);
    int bottom = top + (piece->rows - 1) * axis->stride + (axis->size - 1) * axis->dilation;
    top = TG_CLAMP(top, 0, in->height - 1);
    bottom = TG_CLAMP(bottom, top, in->height - 1);

    int image = piece->image * in->image_words;
    walk->features = whole_beats(kernel->depthwise ? piece->first_block : 0,
                                 kernel->depthwise ? piece->blocks : in->planes,
                                 image + top * in->width, image + (bottom + 1) * in->width);
    assert(walk->features.planes * walk->features.words <= CORE_FEATURE_WORDS);
    schedule_load(walk->schedule, CORE_FEATURES, walk->stage->input, walk->features,
                  walk->stage->ports.features);
}

static void load_weights(struct walk *walk, const struct cut *group)
{
    int block_words = kernel_block_rows(walk->kernel) * CORE_ROW_BYTES / CORE_LANES;
    struct region rows = {.planes = 1, .words = block_words};
    if (!walk->kernel->gain) {
        rows.first_word = group->first * block_words;
        rows.words = group->count * block_words;
    }
    walk->first_weighted_block = group->first;
    schedule_load(walk->schedule, CORE_WEIGHTS, &walk->stage->weights, rows,
                  walk->stage->ports.weights);
}

static void compute_tile(struct walk *walk, const struct piece *piece)
{
    const struct kernel *kernel = walk->kernel;
    const struct stage *stage = walk->stage;
    const struct layout *out = &kernel->out;
    int first_word = piece->image * out->image_words + piece->first_row * out->width;
    struct region region = whole_beats(piece->first_block, piece->blocks, first_word,
                                       first_word + piece->rows * out->width);
    assert(region.first_word == first_word);
    assert(region.planes * region.words <= kernel_output_room(kernel));

    int top = top_row(kernel, piece->first_row);
    int plane = kernel->depthwise ? piece->first_block - walk->features.first_plane : 0;
    int address = plane * walk->features.words + piece->image * kernel->in.image_words +
                  top * kernel->in.width - walk->features.first_word;
    int block = piece->first_block - walk->first_weighted_block;
    struct core_tile tile = {
        .feature_address = (uint16_t)address,
        .weight_row = (uint16_t)(block * kernel->layer.weight_step),
        .last_block = (uint16_t)(piece->blocks - 1),
        .last_row = (uint16_t)(kernel->flat ? 0 : piece->rows - 1),
        .last_column = (uint16_t)((kernel->flat ? region.words : out->width) - 1),
        .plane_step = (uint16_t)walk->features.words,
        .output_step = (uint16_t)region.words,
        .height = (uint16_t)(kernel->flat ? 1 : kernel->in.height),
        .top = (int16_t)(kernel->flat ? 0 : top),
    };

    bool is_last = region.first_plane + region.planes == out->planes &&
                   region.first_word + region.words == out->plane_words;
    if (kernel->add)
        schedule_load(walk->schedule, CORE_RESIDUALS, stage->residual, region,
                      stage->ports.residuals);
    schedule_tile(walk->schedule, tile, stage->output, region,
                  is_last ? stage->last_output_ports : stage->ports.outputs);
}

/* Cuts by blocks rather than rows where it can, which keeps the bursts long. */
static void compute(struct walk *walk, struct piece piece)
{
    const struct kernel *kernel = walk->kernel;
    int room = kernel_output_room(kernel) >> walk->stage->knobs[TILING_TILE];
    struct cut all_rows =
        even_cut(piece.first_row, piece.rows, room / kernel->out.width, kernel->row_unit);
    int words = kernel_output_words(kernel, TG_MIN(all_rows.most, piece.rows));

    for (struct cut blocks = even_cut(piece.first_block, piece.blocks, room / words, 1);
         cut_next(&blocks);)
        for (struct cut rows = all_rows; cut_next(&rows);)
            compute_tile(walk, &(struct piece){piece.image, rows.first, rows.count, blocks.first,
                                               blocks.count});
}

static struct cut bands_of(const struct walk *walk, int image)
{
    const struct kernel *kernel = walk->kernel;
    if (image > 0)
        return even_cut(0, kernel->out.height, walk->band_rows, kernel->row_unit);
    return ramped_cut(walk->stage, 0, kernel->out.height, walk->band_rows, kernel->row_unit);
}

static struct cut groups_of(const struct walk *walk)
{
    return even_cut(0, walk->kernel->out.planes, walk->group_blocks, 1);
}

static void hold_features(struct walk *walk)
{
    for (int image = 0; image < walk->kernel->out.images; image++) {
        for (struct cut band = bands_of(walk, image); cut_next(&band);) {
            struct piece piece = {.image = image, .first_row = band.first, .rows = band.count};
            load_features(walk, &piece);
            if (walk->streams)
                schedule_forget(walk->schedule, CORE_WEIGHTS);
            for (struct cut group = groups_of(walk); cut_next(&group);) {
                piece.first_block = group.first;
                piece.blocks = group.count;
                load_weights(walk, &group);
                compute(walk, piece);
            }
        }
    }
}

static void pass_bands(struct walk *walk, struct cut bands, int image, const struct cut *blocks)
{
    while (cut_next(&bands)) {
        struct piece piece = {image, bands.first, bands.count, blocks->first, blocks->count};
        load_features(walk, &piece);
        compute(walk, piece);
    }
}

static void hold_weights(struct walk *walk)
{
    for (struct cut group = groups_of(walk); cut_next(&group);) {
        load_weights(walk, &group);
        if (walk->streams)
            schedule_forget(walk->schedule, CORE_FEATURES);
        for (int image = 0; image < walk->kernel->out.images; image++)
            pass_bands(walk, bands_of(walk, image), image, &group);
    }
}

/* A plane is cut into bands only if it passes a bank, because bands share rows at their edges. */
static void one_pass(struct walk *walk)
{
    const struct kernel *kernel = walk->kernel;
    const struct stage *stage = walk->stage;
    int rows = rows_within(kernel, CORE_FEATURE_WORDS);
    if (kernel->flat)
        rows >>= stage->knobs[TILING_PIECE];
    struct cut bands = even_cut(0, kernel->out.height, rows, kernel->row_unit);
    int fit = CORE_FEATURE_WORDS / kernel_input_words(kernel, bands.most);

    for (struct cut group = groups_of(walk); cut_next(&group);) {
        load_weights(walk, &group);
        int most = TG_MIN(fit, group.count) >> stage->knobs[TILING_PIECE];
        for (struct cut planes = ramped_cut(stage, group.first, group.count, most, 1);
             cut_next(&planes);)
            for (int image = 0; image < kernel->out.images; image++)
                pass_bands(walk, bands, image, &planes);
    }
}

static void dense(struct walk *walk)
{
    const struct kernel *kernel = walk->kernel;
    const struct stage *stage = walk->stage;
    walk->band_rows =
        rows_within(kernel, CORE_FEATURE_WORDS / kernel->in.planes) >> stage->knobs[TILING_PIECE];

    if (stage->knobs[TILING_HOLD_WEIGHTS]) {
        walk->streams = stage->naive && layout_bytes(&kernel->in) / CORE_LANES > CORE_FEATURE_WORDS;
        if (walk->streams)
            walk->group_blocks = 1;
        hold_weights(walk);
    } else {
        walk->streams =
            stage->naive && kernel_weight_bytes(kernel) / CORE_ROW_BYTES > CORE_WEIGHT_ROWS;
        if (walk->streams)
            walk->band_rows = kernel->row_unit;
        hold_features(walk);
    }
}

static uint64_t excess(uint64_t bytes, uint64_t needed)
{
    return bytes > needed ? bytes - needed : 0;
}

uint64_t tiling_schedule(const struct stage *stage, struct schedule *schedule)
{
    const struct kernel *kernel = &stage->kernel;
    int blocks = kernel->gain ? kernel->out.planes : CORE_WEIGHT_ROWS / kernel_block_rows(kernel);
    struct walk walk = {
        .stage = stage,
        .kernel = kernel,
        .schedule = schedule,
        .group_blocks = TG_MIN(blocks, kernel->out.planes) >> stage->knobs[TILING_GROUP],
    };
    uint64_t features_before = schedule->now.bytes[CORE_FEATURES];
    uint64_t weights_before = schedule->now.bytes[CORE_WEIGHTS];

    struct core_add add = kernel->add ? kernel_add_descriptor(kernel) : (struct core_add){0};
    schedule_layer(schedule, &kernel->layer, kernel->add ? &add : NULL);
    stage->output->first_store = schedule->stores.count;
    if (kernel->depthwise)
        one_pass(&walk);
    else
        dense(&walk);
    stage->output->end_store = schedule->stores.count;

    return excess(schedule->now.bytes[CORE_FEATURES] - features_before, layout_bytes(&kernel->in)) +
           excess(schedule->now.bytes[CORE_WEIGHTS] - weights_before, kernel_weight_bytes(kernel));
}
