/* What a file is, judged by its first bytes. */
#pragma once

#include "formats/bytes.h"

enum {
    MAGIC_HEAD_SIZE = 12,        /* bytes that magic_is_tfrecord and magic_is_gzip need */
    MAGIC_ZLIB_HEAD_SIZE = 1024, /* enough for deflate's tables and so many bytes after them */
};

#define MAGIC_GZIP "\x1f\x8b"

/* A TFRecord has no magic number: it begins with a length and that length's checksum. */
bool magic_is_tfrecord(Bytes head);

bool magic_is_gzip(Bytes head);

/* A TFRecord that was written with compression_type ZLIB. */
bool magic_is_zlib_tfrecord(Bytes head);

/* If the file is something that often stands where data should be: what it is and what to do, as
 * in "an HTML page, ...". Otherwise null. */
const char *magic_wrong_format(Bytes head);
