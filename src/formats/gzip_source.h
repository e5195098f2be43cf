/* A gzipped zip archive, such as a.npz.gz, as something that libzip can read. */
#pragma once

#include <zip.h>

/* The content of a file, with one gzip around it taken off. libzip seeks, and each seek backwards
 * inflates from the start again; that takes a few passes over the file, but no memory. Null on
 * failure. */
zip_source_t *gzip_source_create(const char *path, zip_error_t *cause);
