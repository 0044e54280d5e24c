/* operators.h - the function of each supported operator. Private to this folder. */
#pragma once

#include "agents/infer/tflite/lower.h"

/* curves.c */
int lower_abs(struct lowering *op);
int lower_dequantize(struct lowering *op);
int lower_exp(struct lowering *op);
int lower_gelu(struct lowering *op);
int lower_hard_swish(struct lowering *op);
int lower_leaky_relu(struct lowering *op);
int lower_logistic(struct lowering *op);
int lower_quantize(struct lowering *op);
int lower_relu(struct lowering *op);
int lower_relu6(struct lowering *op);
int lower_relu_0_to_1(struct lowering *op);
int lower_relu_n1_to_1(struct lowering *op);
int lower_tanh(struct lowering *op);

/* detection.c */
int lower_detection(struct lowering *op);

/* filters.c */
int lower_conv(struct lowering *op);
int lower_depthwise(struct lowering *op);
int lower_fully_connected(struct lowering *op);

/* layout.c */
int lower_batch_to_space(struct lowering *op);
int lower_depth_to_space(struct lowering *op);
int lower_mirror_pad(struct lowering *op);
int lower_pad(struct lowering *op);
int lower_reverse(struct lowering *op);
int lower_space_to_batch(struct lowering *op);
int lower_space_to_depth(struct lowering *op);
int lower_tile(struct lowering *op);
int lower_transpose(struct lowering *op);

/* pairs.c */
int lower_add(struct lowering *op);
int lower_maximum(struct lowering *op);
int lower_minimum(struct lowering *op);
int lower_mul(struct lowering *op);
int lower_prelu(struct lowering *op);
int lower_squared_difference(struct lowering *op);
int lower_sub(struct lowering *op);

/* reductions.c */
int lower_arg_max(struct lowering *op);
int lower_mean(struct lowering *op);
int lower_pool(struct lowering *op);
int lower_reduce_max(struct lowering *op);
int lower_softmax(struct lowering *op);
int lower_sum(struct lowering *op);

/* resize.c */
int lower_resize_bilinear(struct lowering *op);
int lower_resize_nearest(struct lowering *op);

/* shapes.c */
int lower_concatenation(struct lowering *op);
int lower_expand_dims(struct lowering *op);
int lower_pack(struct lowering *op);
int lower_reshape(struct lowering *op);
int lower_squeeze(struct lowering *op);

/* sizes.c */
int lower_floor_div(struct lowering *op);
int lower_reduce_prod(struct lowering *op);
int lower_shape(struct lowering *op);

/* slices.c */
int lower_gather(struct lowering *op);
int lower_slice(struct lowering *op);
int lower_split(struct lowering *op);
int lower_split_v(struct lowering *op);
int lower_strided_slice(struct lowering *op);
int lower_unpack(struct lowering *op);

/* transposed.c */
int lower_transpose_conv(struct lowering *op);
