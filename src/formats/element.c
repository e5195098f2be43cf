#include "formats/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 16 }; /* at -O2, only loops of a known length are vectorised */

typedef union ElementBits {
    uint8_t bytes[sizeof(long double)];
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double extended;
} ElementBits;

/* IEEE binary16: a sign, 5 bits of exponent, and 10 bits of fraction. */
static float from_half(uint16_t bits)
{
    enum { FRACTION_BITS = 10, ONE = 1 << FRACTION_BITS, BIAS = 15, MAX_EXPONENT = 31 };
    enum { SIGN = 1 << 15 };
    int exponent = bits >> FRACTION_BITS & MAX_EXPONENT, fraction = bits & (ONE - 1);
    float magnitude;
    if (exponent == MAX_EXPONENT)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexpf(fraction, 1 - BIAS - FRACTION_BITS);
    else
        magnitude = ldexpf(ONE + fraction, exponent - BIAS - FRACTION_BITS);
    return bits & SIGN ? -magnitude : magnitude;
}

static inline float to_float(Element element, size_t size, const uint8_t *stored)
{
    ElementBits number = {0};
    if (element.swapped)
        for (size_t i = 0; i < size; i++)
            number.bytes[i] = stored[size - 1 - i];
    else
        memcpy(number.bytes, stored, size);
    bool is_float = element.kind == ELEMENT_FLOAT, is_signed = element.kind == ELEMENT_SIGNED;
    switch (size) {
    case 1:
        return is_signed ? (float)number.i8 : (float)number.bytes[0];
    case 2:
        if (is_float)
            return from_half(number.u16);
        return is_signed ? (float)number.i16 : (float)number.u16;
    case 4:
        if (is_float)
            return number.f32;
        return is_signed ? (float)number.i32 : (float)number.u32;
    case 8:
        if (is_float)
            return (float)number.f64;
        return is_signed ? (float)number.i64 : (float)number.u64;
    default:
        return (float)number.extended;
    }
}

static inline void convert(Element element, size_t size, const uint8_t *stored, size_t count,
                           float *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = to_float(element, size, stored + i * size);
}

void elements_to_floats(Element element, const void *stored, size_t count, float *out)
{
    /* The common types get a loop each, in which the size is a constant. */
    if (element_is_float(element))
        memcpy(out, stored, count * sizeof *out);
    else if (element_is_byte(element))
        convert(ELEMENT_U8, 1, stored, count, out);
    else if (element.size == 4)
        convert(element, 4, stored, count, out);
    else if (element.size == 8)
        convert(element, 8, stored, count, out);
    else
        convert(element, element.size, stored, count, out);
}

static inline unsigned count_finite(const float *values, size_t count)
{
    unsigned finite = 0;
    for (size_t i = 0; i < count; i++)
        finite += fabsf(values[i]) <= FLT_MAX;
    return finite;
}

bool elements_are_finite(const float *values, size_t count)
{
    size_t finite = 0, done = 0;
    for (; done + BLOCK <= count; done += BLOCK)
        finite += count_finite(values + done, BLOCK);
    return finite + count_finite(values + done, count - done) == count;
}

/* Adding 2^23 leaves a small whole number in a float's last bits. Unlike a cast, that is defined
 * for any value. */
static inline unsigned count_narrowed(const float *restrict values, size_t count,
                                      uint8_t *restrict out)
{
    unsigned exact = 0;
    for (size_t i = 0; i < count; i++) {
        float shifted = values[i] + 0x1p23F;
        int32_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        out[i] = (uint8_t)bits;
        exact += (float)(bits & 0xFF) == values[i];
    }
    return exact;
}

bool elements_to_bytes(const float *restrict values, size_t count, uint8_t *restrict out)
{
    size_t exact = 0, done = 0;
    for (; done + BLOCK <= count; done += BLOCK)
        exact += count_narrowed(values + done, BLOCK, out + done);
    return exact + count_narrowed(values + done, count - done, out + done) == count;
}
