/* IDX, the format of MNIST: two zeros, a type, a rank, and a 32-bit size an axis, then the
 * elements. Everything is big-endian. Failures are STATUS_DATA and name the file. */
#pragma once

#include "formats/array/header.h"
#include "formats/bytes.h"

/* Also a file that was written little-endian by mistake, so that it can be told so. */
bool idx_recognise(Bytes head);

bool idx_read_header(const char *path, ArrayHeader *header, Error *error);

/* For a file that does not match its header: replaces `error` if the cause is that the sizes of the
 * axes were written little-endian. */
void idx_explain_mismatch(const char *path, const ArrayHeader *header, Error *error);
