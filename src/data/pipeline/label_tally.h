/* The labels that training data has, from which its classes follow. */
#pragma once

#include "data/sources/source.h"

typedef struct LabelTally {
    json_t *names;         /* by class_set_key; null if the feed's labels are not tallied */
    size_t numbers, words; /* how many labels spell a number, and how many do not */
} LabelTally;

LabelTally label_tally_new(void);
void label_tally_free(LabelTally *tally);

void label_tally_add(LabelTally *tally, const PortFeed *feed, RawValue value, MemoryPool *scratch);

/* Gives a feed that learns its classes those of the tally, if its labels are names, and checks any
 * feed's classes against its port. */
bool label_tally_settle_classes(const LabelTally *tally, PortFeed *feed, Error *error);

/* If the labels are not the class numbers that the port takes, adds them and the fix to `error`. */
void label_tally_advise(const LabelTally *tally, const PortFeed *feed, Error *error);
