/* What a loss is made of. Each has a line in layers/registry.c. */
#pragma once

#include "layers/layer.h"
#include "layers/port.h"
#include "ops/loss/score.h"

typedef enum TargetKind {
    TARGET_VALUES,  /* shaped like the output */
    TARGET_CLASS,   /* one class number a row */
    TARGET_ONE_HOT, /* a distribution over the classes */
    TARGET_BINARY,  /* shaped like the output, between 0 and 1 */
} TargetKind;

typedef struct LossType {
    ComponentType component;
    TargetKind target;
    Expectation expects;
    bool summed; /* `reduction: auto` means the sum */
    /* If set: whether the options suit an output with this target. */
    bool (*check)(const Component *loss, const Port *target, Error *error);
    float (*measure)(const ScoreRow *row);
} LossType;

typedef enum Reduction { REDUCTION_AUTO, REDUCTION_MEAN, REDUCTION_SUM } Reduction;

/* What every loss takes. */
typedef struct LossCommon {
    Reduction reduction;
    const char *name;
} LossCommon;

extern const Field loss_common_fields[];

/* Whether a batch's loss is the sum of its samples' rather than their mean. */
bool loss_is_summed(const Component *loss);

/* What a loss takes an output for. Whatever else reads the output goes by this too. */
typedef enum OutputForm {
    FORM_PLAIN,    /* values or probabilities, used as they are */
    FORM_LOGITS,   /* it has yet to go through a softmax or a sigmoid */
    FORM_SQUASHED, /* it has been through one, and the loss takes the logits from before that */
} OutputForm;

OutputForm loss_output_form(const Component *loss, const Layer *output);

/* Each sample's loss. In a training graph, this also seeds the gradient of `weight` times the
 * batch's loss. See Scoring for `class_weights`. */
Value *emit_loss(Graph *graph, const Component *loss, OutputForm form, double weight,
                 const float *class_weights, Scored scored);
