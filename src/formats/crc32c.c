#include "formats/crc32c.h"

#include <string.h>

/* What four shifts of the reflected polynomial 0x82F63B78 make of each nibble. */
static const uint32_t nibbles[16] = {
    0x00000000, 0x105EC76F, 0x20BD8EDE, 0x30E349B1, 0x417B1DBC, 0x5125DAD3, 0x61C69362, 0x7198540D,
    0x82F63B78, 0x92A8FC17, 0xA24BB5A6, 0xB21572C9, 0xC38D26C4, 0xD3D3E1AB, 0xE330A81A, 0xF36E6F75,
};

static uint32_t extend(uint32_t crc, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ nibbles[crc & 15];
        crc = crc >> 4 ^ nibbles[crc & 15];
    }
    return crc;
}

uint32_t crc32c_plain(const void *bytes, size_t size)
{
    return ~extend(UINT32_MAX, bytes, size);
}

#if defined(__x86_64__)
#define WITH_INSTRUCTION __attribute__((target("sse4.2")))
#define HAS_INSTRUCTION __builtin_cpu_supports("sse4.2")
#define EXTEND_BY_WORD __builtin_ia32_crc32di
#elif defined(__ARM_FEATURE_CRC32) && defined(__AARCH64EL__)
#include <arm_acle.h>
#define WITH_INSTRUCTION
#define HAS_INSTRUCTION 1
#define EXTEND_BY_WORD __crc32cd
#endif

#ifdef EXTEND_BY_WORD
WITH_INSTRUCTION static uint32_t by_words(const uint8_t *bytes, size_t size)
{
    uint64_t crc = UINT32_MAX, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = EXTEND_BY_WORD(crc, word);
    }
    return ~extend((uint32_t)crc, bytes, size);
}
#endif

uint32_t crc32c(const void *bytes, size_t size)
{
#ifdef EXTEND_BY_WORD
    if (HAS_INSTRUCTION)
        return by_words(bytes, size);
#endif
    return crc32c_plain(bytes, size);
}
