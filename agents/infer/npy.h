/* npy.h - tensors in NumPy's .npy format. Reads versions 1 to 3, in C or Fortran order. */
#pragma once

#include "agents/infer/tensor.h"
#include "common/buffer.h"

bool npy_recognises(const void *data, size_t size);

/* Fills `elements` from a file that has the tensor's type, and its shape with or without a leading
 * dimension of 1. Any other is refused with EINVAL, saying what it has and what is wanted. */
int npy_decode(const void *data, size_t size, const struct infer_tensor *tensor, void *elements,
               struct tg_error *err);

/* Appends a whole file, in version 1. */
void npy_encode(struct tg_buffer *out, const struct infer_tensor *tensor, const void *elements);
