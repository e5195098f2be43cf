/* The encodings in which text files come. */
#pragma once

#include "formats/bytes.h"

/* Byte-order marks. */
#define BOM_UTF8 "\xef\xbb\xbf"
#define BOM_UTF16LE "\xff\xfe"
#define BOM_UTF16BE "\xfe\xff"

/* The size of the byte-order mark that a file begins with, or 0. */
size_t encoding_bom_size(Bytes head);

/* "UTF-16LE" or "UTF-16BE" if a file begins as such a text does, or else null. */
const char *encoding_find_utf16(Bytes head);

/* A copy with a zero after it. What is not UTF-8 is taken for Windows-1252, as Excel writes it. */
char *encoding_to_utf8(MemoryPool *pool, Bytes text) NEVER_NULL;
