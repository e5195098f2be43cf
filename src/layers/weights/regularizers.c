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

static const ComponentType both = {
    "L1L2",
    NULL,
    "Both penalties. {l1: ..., l2: ...} needs no type.",
    {sizeof(Regularizer), .fields = (const Field[]){L1_FIELD("0"), L2_FIELD("0"), {0}}}};

static const ComponentType both_set = {
    "l1_l2",
    NULL,
    "Both penalties, each 0.01 unless given.",
    {sizeof(Regularizer), .fields = (const Field[]){L1_FIELD("0.01"), L2_FIELD("0.01"), {0}}}};

static const ComponentType l1 = {
    "L1",
    "l1",
    "A penalty on the sum of magnitudes.",
    {sizeof(Regularizer), .fields = (const Field[]){L1_FIELD("0.01"), {0}}}};

static const ComponentType l2 = {
    "L2",
    "l2",
    "A penalty on the sum of squares.",
    {sizeof(Regularizer), .fields = (const Field[]){L2_FIELD("0.01"), {0}}}};

const Family regularizer_family = {"regularizer",
                                   (const ComponentType *const[]){&both, &l1, &l2, &both_set, NULL},
                                   .implied = &both};
