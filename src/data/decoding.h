/* What training learnt about its files, as a checkpoint keeps it:
 *
 *     {"inputs": {NAME: {"format": "CSV", "columns": ["a", "b"]}},
 *      "targets": {NAME: {"format": "CSV", "columns": ["kind"], "classes": ["cat", "dog"]}}}
 */
#pragma once

#include "data/sources/source.h"

/* Adds what a feed of the training data has settled. */
void decoding_save(json_t *decoding, const PortFeed *feed);

/* Fills in the options that a later feed leaves open, and gives it its classes. Its source must
 * have a format. `decoding` may be null. */
void decoding_inherit(MemoryPool *pool, const json_t *decoding, bool from_command_line,
                      PortFeed *feed);
