#include "common/search/vector.h"

#include <math.h>

static const int8_t *parts_of(const Vector *vector, size_t *size)
{
    return g_bytes_get_data((Vector *)vector, size);
}

Vector *vector_new(const float *numbers, size_t n_numbers)
{
    float largest = 0;
    for (size_t i = 0; i < n_numbers; i++) {
        if (!isfinite(numbers[i]))
            return NULL;
        largest = MAX(largest, fabsf(numbers[i]));
    }
    if (largest == 0)
        return NULL;

    int8_t *parts = g_malloc(n_numbers);
    for (size_t i = 0; i < n_numbers; i++)
        parts[i] = (int8_t)lrintf(numbers[i] / largest * INT8_MAX);
    return g_bytes_new_take(parts, n_numbers);
}

/* The sums fit: VECTOR_MAX_DIMENSIONS times 128 squared is 2 to the 27th. */
double vector_cosine(const Vector *a, const Vector *b)
{
    size_t size = 0;
    size_t other_size = 0;
    const int8_t *x = parts_of(a, &size);
    const int8_t *y = parts_of(b, &other_size);
    if (size != other_size)
        return 0;

    int32_t xy = 0;
    int32_t xx = 0;
    int32_t yy = 0;
    for (size_t i = 0; i < size; i++) {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    return xy ? xy / sqrt((double)xx * yy) : 0;
}

static size_t signature_size(const Vector *vector)
{
    return (g_bytes_get_size((Vector *)vector) + 63) / 64 * sizeof(uint64_t);
}

GBytes *vector_signature(const Vector *vector)
{
    size_t size = 0;
    const int8_t *parts = parts_of(vector, &size);
    uint8_t *bits = g_malloc0(signature_size(vector));
    for (size_t i = 0; i < size; i++)
        bits[i / 8] |= (uint8_t)((parts[i] > 0) << (i % 8));
    return g_bytes_new_take(bits, signature_size(vector));
}
