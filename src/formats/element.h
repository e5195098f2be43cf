/* Numbers as files store them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum ElementKind { ELEMENT_UNSIGNED, ELEMENT_SIGNED, ELEMENT_FLOAT } ElementKind;

typedef struct Element {
    ElementKind kind;
    size_t size;  /* 1, 2, 4 or 8 bytes; a float may also be this machine's long double */
    bool swapped; /* in the other byte order than this machine's */
} Element;

#define MACHINE_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define ELEMENT_U8 ((Element){.kind = ELEMENT_UNSIGNED, .size = 1})
#define ELEMENT_F32 ((Element){.kind = ELEMENT_FLOAT, .size = sizeof(float)})

static inline Element element_little_endian(ElementKind kind, size_t size)
{
    return (Element){.kind = kind, .size = size, .swapped = size > 1 && MACHINE_IS_BIG_ENDIAN};
}

static inline Element element_big_endian(ElementKind kind, size_t size)
{
    return (Element){.kind = kind, .size = size, .swapped = size > 1 && !MACHINE_IS_BIG_ENDIAN};
}

static inline bool element_is_byte(Element element)
{
    return element.kind == ELEMENT_UNSIGNED && element.size == 1;
}

static inline bool element_is_float(Element element)
{
    return element.kind == ELEMENT_FLOAT && element.size == sizeof(float) && !element.swapped;
}

/* `stored` needs no alignment. What is too large for a float becomes infinite. */
void elements_to_floats(Element element, const void *stored, size_t count, float *out);

bool elements_are_finite(const float *values, size_t count);

/* False, with `out` undefined, unless each is a whole number from 0 to 255. */
bool elements_to_bytes(const float *restrict values, size_t count, uint8_t *restrict out);
