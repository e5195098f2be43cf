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

/* As in Keras, from_logits means nothing straight after a softmax or a sigmoid. */
OutputForm loss_output_form(const Component *loss, const Layer *output)
{
    OutputNeed need = ((const LossType *)loss->type)->expects.output;
    if (need != NEEDS_PROBABILITIES && need != NEEDS_DISTRIBUTION)
        return FORM_PLAIN;
    if (layer_keeps_logits(output))
        return FORM_SQUASHED;
    return tree_flag(loss->resolved, "from_logits") ? FORM_LOGITS : FORM_PLAIN;
}

Value *emit_loss(Graph *graph, const Component *loss, OutputForm form, double weight,
                 const float *class_weights, Scored scored)
{
    const LossType *type = (const LossType *)loss->type;
    Scoring scoring = {.measure = type->measure,
                       .options = loss->options,
                       .logits = form != FORM_PLAIN,
                       .is_loss = true,
                       .summed = loss_is_summed(loss),
                       .weight = (float)weight,
                       .class_weights = class_weights};
    if (form == FORM_SQUASHED) {
        scoring.squash = value_is_softmax(scored.prediction) ? SQUASH_SOFTMAX : SQUASH_SIGMOID;
        scored.prediction = scored.prediction->logits;
    }
    return emit_loss_score(graph, scoring, scored);
}
