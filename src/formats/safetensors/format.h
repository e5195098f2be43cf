/* Private to this folder: what the reader and the writer agree on.
 *
 * The checksum is a sum of one hash for each tensor and each metadatum, so it survives another
 * program's saving the same content in a different order. */
#pragma once

#include "base/hash.h"
#include "formats/safetensors/safetensors.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are stored as they lie");

#define SAFETENSORS_METADATA "__metadata__"
#define SAFETENSORS_CHECKSUM "cnet_checksum"

enum { SAFETENSORS_PREFIX = sizeof(uint64_t), SAFETENSORS_MAX_HEADER = 100000000 };

/* A metadatum's term of the sum. That of the checksum itself is 0. */
uint64_t safetensors_hash_metadatum(const char *key, const char *value);

/* The seed of the hash of a tensor's bytes. */
uint64_t safetensors_seed(const char *name, const char *dtype, const size_t *extents, size_t rank);
