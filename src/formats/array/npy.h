/* NumPy's files. An npy is a magic, a Python dict that describes the array, and the array; an npz
 * is a zip archive of them. */
#pragma once

#include "formats/archive.h"
#include "formats/array/header.h"

enum { NPY_MAX_HEADER = 64 << 10 };

bool npy_recognise(Bytes head);

/* `head` is at least the first NPY_MAX_HEADER bytes, or the whole file. A failure is STATUS_DATA
 * and does not name the file. */
bool npy_parse_header(Bytes head, ArrayHeader *header, Error *error);

/* The member of an npz that is named `key`, with or without ".npy"; or null. */
const ArchiveMember *npz_find(const Archive *archive, const char *key);

/* The name that NumPy gives the member's array, or null if the member is no npy. */
const char *npz_key(MemoryPool *pool, const ArchiveMember *member);
