/* A classification as pictures and as files. */
#pragma once

#include "report/classification/classification.h"
#include "report/pictures/gallery.h"

/* With more classes, a confusion matrix shows those that are confused the most. */
enum { CONFUSION_MAX_SHOWN = 30 };

/* How strongly to tint a cell of the matrix, from 0 to 1. */
double confusion_tint(const Classification *classification, size_t truth, size_t predicted);

/* On a stronger tint, text is white. */
#define CONFUSION_DARK_TINT 0.6

/* Rows are true classes, and columns predicted ones. */
Picture confusion_picture(MemoryPool *pool, const Classification *classification);

/* What black and white stand for in the worst mistakes' pixels. */
ValueRange mistakes_range(const Classification *classification);

/* Empty if there is no mistake with pixels. */
Picture mistakes_picture(MemoryPool *pool, const Classification *classification);

/* Precision and recall as bars, for the classes that the matrix shows. */
Picture classes_picture(MemoryPool *pool, const Classification *classification);

/* Makes `folder` if need be, and writes there:
 *
 *     classes.csv, classes.png       precision, recall and F1 of each class
 *     confusion_matrix.csv, .png     the CSV only up to 1,024 classes
 *     confusions.csv                 each kind of mistake, the most frequent first
 *     worst_mistakes.csv, .png       the PNG only for images and sequences
 *
 * A file of these that does not apply is removed, so that none is left from another model. With a
 * null classification none applies. */
bool classification_write(const Classification *classification, const char *folder, Error *error);

/* Fails if one of those files is there already, and is one that the command reads. */
bool classification_check_folder(const char *folder, Error *error);
