/* Fuzz targets: each hands any bytes to one of cnet's readers, and aborts if the outcome is neither
 * a sound result nor a proper refusal. They run in a temporary folder that they cannot leave. */
#pragma once

#include "base/os/file.h"
#include "base/text/text.h"

/* `pool` is freed afterwards. Returns whether cnet accepted the input, and fills `error` if not. */
typedef bool FuzzTarget(MemoryPool *pool, Bytes input, Error *error);

FuzzTarget fuzz_spec, fuzz_set, fuzz_idx, fuzz_npy, fuzz_csv, fuzz_tfrecord, fuzz_checkpoint,
    fuzz_features, fuzz_date, fuzz_init, fuzz_library, fuzz_lines, fuzz_run, fuzz_text;

/* Ends the process, as a finding, unless `promise` is kept. */
void fuzz_expect(bool kept, const char *promise);

/* Writes a file in the target's folder. */
void fuzz_write(const char *path, Bytes content);

/* Removes from `input` and returns, as text, what precedes its first zero. */
char *fuzz_take_text(MemoryPool *pool, Bytes *input);

/* A copy with its length and its checksum made right: see target_checkpoint.c. */
Bytes fuzz_mend_checkpoint(MemoryPool *pool, Bytes input);

/* Null after the last. */
const char *fuzz_target_name(size_t index);

bool fuzz_try(const char *target, Bytes input, Error *error);
