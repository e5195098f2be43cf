#include "layers/losses/loss.h"

const Field loss_common_fields[] = {
    {FIELD(LossCommon, reduction, CHOICE), .fallback = "auto",
     .choices = (const char *const[]){"auto", "sum_over_batch_size", "sum", NULL},
     .help = "whether a batch's loss is the mean or the sum of its parts"},
    {FIELD(LossCommon, name, TEXT), .fallback = "null", .help = "a label, as in Keras"},
    {0},
};

bool loss_is_summed(const Component *loss)
{
    const LossCommon *common = loss->common;
    if (common->reduction == REDUCTION_AUTO)
        return ((const LossType *)loss->type)->summed;
    return common->reduction == REDUCTION_SUM;
}

Value *emit_loss(Graph *graph, const Component *loss, double weight, const float *class_weights,
                 Value *output, Value *target)
{
    const LossType *type = (const LossType *)loss->type;
    Scoring scoring = {.measure = type->measure,
                       .options = loss->options,
                       .logits = type->takes_logits && output->logits,
                       .summed = loss_is_summed(loss),
                       .weight = (float)weight,
                       .class_weights = class_weights};
    return emit_loss_score(graph, scoring, scoring.logits ? output->logits : output, target);
}
