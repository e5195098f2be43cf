/* history.csv, which grows by the rows of the new epochs, so that an epoch's cost does not depend
 * on how many came before. Its first column, `epoch`, counts from 0 as Keras's CSVLogger does. */
#pragma once

#include "runs/history.h"
#include "runs/writer.h"

/* What has been submitted to the file. Zero is nothing, and the next save then replaces it. */
typedef struct HistoryFile {
    size_t columns, epochs;
    uint64_t checksum; /* of the rows */
    double seconds;    /* the sum of that column */
} HistoryFile;

bool history_file_save(HistoryFile *file, const History *history, const char *path, Writer *writer,
                       Error *error);

/* A new reference: what a checkpoint keeps in place of a history that has just been saved. It is
 * the series' names, the number of epochs and the checksum. */
json_t *history_file_mark(const HistoryFile *file, const History *history);

/* Fills an empty history with the rows that `mark` covers; a killed run may have written more.
 * STATUS_DATA unless they are the very rows that were marked. */
bool history_file_load(History *history, const json_t *mark, const char *path, Error *error);
