/* The framing of a TFRecord file. A record is a 64-bit length, its checksum, the message, and the
 * message's checksum. Failures are STATUS_DATA and name neither the file nor the record. */
#pragma once

#include "formats/bytes.h"

enum { TFRECORD_HEAD_SIZE = 12, TFRECORD_MAX_MESSAGE = 256 << 20 };

/* The size of the whole record that `ahead` begins with. After a failure, no later record can be
 * found. A head that is cut short is no failure here: tfrecord_message refuses it. */
bool tfrecord_size(Bytes ahead, size_t *size, Error *error);

/* Checks a record, and points `message` into it. */
bool tfrecord_message(Bytes record, Bytes *message, Error *error);
