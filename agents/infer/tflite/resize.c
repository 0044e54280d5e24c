/* The operators that resample a picture. Positions are worked out in TensorFlow Lite's precision.
 */
#include <math.h>

#include "agents/infer/tflite/operators.h"
#include "agents/infer/tflite/view.h"
#include "common/macros.h"

/* One axis. */
struct resampling {
    int from;
    int to;
    bool align_corners;
    bool half_pixel_centres;
};

/* Of the rows and the columns. */
static int read_resamplings(struct lowering *op, int corners_field, int centres_field,
                            struct resampling *axes, struct infer_shape *shape)
{
    const int *size = lower_require_picture(op) < 0 ? NULL : lower_exactly(op, 1, "size", 2);
    if (!size)
        return -1;
    *shape = lower_input(op)->shape;
    for (int i = 0; i < 2; i++) {
        axes[i] = (struct resampling){
            .from = shape->dims[i + 1],
            .to = size[i],
            .align_corners = flat_integer(op->options, corners_field, 1, 0),
            .half_pixel_centres = flat_integer(op->options, centres_field, 1, 0),
        };
        shape->dims[i + 1] = size[i];
    }
    if (size[0] < 1 || size[1] < 1 || infer_shape_count(shape) > INFER_ELEMENT_LIMIT)
        return lower_refuse(op, "its size of %dx%d is out of range", size[0], size[1]);
    return 0;
}

/* With aligned corners, it is the gaps between pixels that are spread evenly. */
static int fewer_gaps(const struct resampling *axis)
{
    return axis->align_corners && axis->to > 1;
}

static float ratio(const struct resampling *axis)
{
    return (float)(axis->from - fewer_gaps(axis)) / (float)(axis->to - fewer_gaps(axis));
}

static const int *nearest_positions(struct lowering *op, const struct resampling *axis)
{
    int *positions = lower_allocate(op, (size_t)axis->to, sizeof *positions);
    for (int i = 0; positions && i < axis->to; i++) {
        float at = ((float)i + (axis->half_pixel_centres ? 0.5F : 0)) * ratio(axis);
        positions[i] = TG_MIN((int)(axis->align_corners ? roundf(at) : at), axis->from - 1);
    }
    return positions;
}

int lower_resize_nearest(struct lowering *op)
{
    struct resampling axes[2];
    struct infer_shape shape;
    if (read_resamplings(op, NEAREST_ALIGN_CORNERS, NEAREST_HALF_PIXEL_CENTRES, axes, &shape) < 0)
        return -1;

    struct view view = view_of(&lower_input(op)->shape);
    for (int i = 0; i < 2; i++) {
        view.walks[i + 1].count = axes[i].to;
        view.walks[i + 1].positions = nearest_positions(op, &axes[i]);
        if (!view.walks[i + 1].positions)
            return -1;
    }
    return view_lower(op, &view, NULL);
}

static struct infer_sample sample_in_float(const struct resampling *axis, int index)
{
    float at = axis->half_pixel_centres ? ((float)index + 0.5F) * ratio(axis) - 0.5F
                                        : (float)index * ratio(axis);
    int before = TG_CLAMP((int)floorf(at), 0, axis->from - 1);
    int after = TG_CLAMP((int)ceilf(at), 0, axis->from - 1);
    return (struct infer_sample){before, after, at - (float)before};
}

/* The step is rounded, so a large picture drifts beyond its last pixel. TensorFlow Lite then reads
 * whatever follows; here the last pixel is repeated. */
static struct infer_sample sample_in_1024ths(const struct resampling *axis, int index)
{
    const int64_t one = 1024;
    int64_t steps = axis->to - fewer_gaps(axis);
    int64_t step = (one * (axis->from - fewer_gaps(axis)) + steps / 2) / steps;
    int64_t at = index * step + (axis->half_pixel_centres ? step / 2 - one / 2 : 0);
    at = TG_CLAMP(at, 0, one * (axis->from - 1));
    return (struct infer_sample){(int)(at / one), (int)((at + one - 1) / one),
                                 (float)(at % one) / (float)one};
}

static const struct infer_sample *bilinear_samples(struct lowering *op,
                                                   const struct resampling *axis)
{
    bool exact = lower_input(op)->type == INFER_INT8;
    struct infer_sample *samples = lower_allocate(op, (size_t)axis->to, sizeof *samples);
    for (int i = 0; samples && i < axis->to; i++)
        samples[i] = exact ? sample_in_1024ths(axis, i) : sample_in_float(axis, i);
    return samples;
}

int lower_resize_bilinear(struct lowering *op)
{
    struct resampling axes[2];
    struct infer_shape shape;
    if (read_resamplings(op, BILINEAR_ALIGN_CORNERS, BILINEAR_HALF_PIXEL_CENTRES, axes, &shape) <
            0 ||
        lower_output_like_input(op, &shape) < 0)
        return -1;
    struct infer_interpolate *interpolate = &op->node->interpolate;
    interpolate->rows = bilinear_samples(op, &axes[0]);
    interpolate->columns = bilinear_samples(op, &axes[1]);
    return interpolate->rows && interpolate->columns ? 0 : -1;
}
