#include "layers/weights/regularizers.h"

#define L1_FIELD(value)                                                               \
    {                                                                                 \
        FIELD(Regularizer, l1, NUMBER), .fallback = (value), .null_is_default = true, \
                                        .range = AT_LEAST(0),                         \
                                        .help = "the factor on the sum of magnitudes" \
    }
#define L2_FIELD(value)                                                               \
    {                                                                                 \
        FIELD(Regularizer, l2, NUMBER), .fallback = (value), .null_is_default = true, \
                                        .range = AT_LEAST(0),                         \
                                        .help = "the factor on the sum of squares"    \
    }

static const Field both_fields[] = {L1_FIELD("0"), L2_FIELD("0"), {0}};

static const ComponentType both = {
    .name = "L1L2",
    .help = "Both penalties. {l1: ..., l2: ...} needs no type.",
    .options = {.size = sizeof(Regularizer), .fields = both_fields},
};

static const Field both_set_fields[] = {L1_FIELD("0.01"), L2_FIELD("0.01"), {0}};

static const ComponentType both_set = {
    .name = "l1_l2",
    .help = "Both penalties, each 0.01 unless given.",
    .options = {.size = sizeof(Regularizer), .fields = both_set_fields},
};

static const Field l1_fields[] = {L1_FIELD("0.01"), {0}};

static const ComponentType l1 = {
    .name = "L1",
    .aliases = "l1",
    .help = "A penalty on the sum of magnitudes.",
    .options = {.size = sizeof(Regularizer), .fields = l1_fields},
};

static const Field l2_fields[] = {L2_FIELD("0.01"), {0}};

static const ComponentType l2 = {
    .name = "L2",
    .aliases = "l2",
    .help = "A penalty on the sum of squares.",
    .options = {.size = sizeof(Regularizer), .fields = l2_fields},
};

const Family regularizer_family = {
    .noun = "regularizer",
    .types = (const ComponentType *const[]){&both, &l1, &l2, &both_set, NULL},
    .implied = &both,
};
