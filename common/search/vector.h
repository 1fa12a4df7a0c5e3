/* vector.h - An embedding's direction, in a signed byte for each dimension. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { VECTOR_MAX_DIMENSIONS = 8192 };

typedef GBytes Vector;

/* NULL if the numbers are all zero, or any is not finite. */
Vector *vector_new(const float *numbers, size_t n_numbers);

/* From -1 to 1; 0 if they differ in size. */
double vector_cosine(const Vector *a, const Vector *b);

/* A signature has a bit for each dimension's sign, in whole 64-bit words. The fewer bits two of
 * them differ in, the closer their vectors tend to be. */
GBytes *vector_signature(const Vector *vector);
