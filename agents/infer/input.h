/* input.h - from a user's file to the elements of a model's input.
 *
 * A .npy file is taken as it is. An image is resized, and each level of each colour is looked up in
 * a table that is made once. Images suit an input of bytes or floats that is batch x height x width
 * x 3 or 1, or has those channels second. It may lack either the batch or a grey picture's channel.
 * In a batch above 1 the picture is repeated. */
#pragma once

#include "agents/infer/image/resize.h"
#include "agents/infer/tensor.h"

/* The model wants (pixel - mean) / std, for pixels from 0 to 255 and in its own colour order. */
struct infer_normalisation {
    double mean[IMAGE_COLOURS];
    double std[IMAGE_COLOURS];
};

struct infer_input_options {
    enum image_fit fit;
    bool bgr;
    const struct infer_normalisation *from_model; /* or NULL */
    const struct infer_normalisation *from_user;  /* or NULL; wins */
    const struct infer_tensor *quantized; /* what a float32 input becomes at once, or NULL */
};

struct infer_input {
    const struct infer_tensor *tensor; /* borrowed */
    int channels;                      /* 0 if the tensor cannot hold an image */
    bool planar;                       /* the channels come before the rows */
    int batch;
    int width;
    int height;
    enum image_fit fit;
    bool bgr;
    float reals[IMAGE_COLOURS][UINT8_MAX + 1];    /* like `levels`, for float32 */
    uint8_t levels[IMAGE_COLOURS][UINT8_MAX + 1]; /* the element for each channel and level */
    char description[400];                        /* of all this, for the user */
};

void infer_input_init(struct infer_input *input, const struct infer_tensor *tensor,
                      const struct infer_input_options *options);

/* Fills as many elements as the tensor has. The error does not name the file. */
int infer_input_decode(const struct infer_input *input, const void *data, size_t size,
                       void *elements, struct tg_error *err);
