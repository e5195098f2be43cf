/* CRC32C (Castagnoli), which frames the records of TFRecord and TensorBoard event files. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* With the CPU's own instruction if it has one. */
uint32_t crc32c(const void *bytes, size_t size);

/* The same on any CPU: the fallback, and the reference. */
uint32_t crc32c_plain(const void *bytes, size_t size);

/* As a record stores it. */
static inline uint32_t crc32c_masked(const void *bytes, size_t size)
{
    uint32_t crc = crc32c(bytes, size);
    return (crc >> 15 | crc << 17) + 0xA282EAD8U;
}
