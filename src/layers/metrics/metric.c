#include "layers/metrics/metric.h"

const Field metric_common_fields[] = {
    {FIELD(MetricCommon, name, TEXT), .fallback = "null", .help = "the name to report it under"},
    {0},
};

Value *emit_metric(Graph *graph, const Component *metric, Value *output, Value *target)
{
    const MetricType *type = (const MetricType *)metric->type;
    Scoring scoring = {.measure = type->measure, .options = metric->options};
    return emit_metric_score(graph, scoring, output, target);
}
