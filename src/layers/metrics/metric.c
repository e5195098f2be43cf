#include "layers/metrics/metric.h"

#include "ops/loss/counts.h"

const Field metric_common_fields[] = {
    {FIELD(MetricCommon, name, TEXT), .fallback = "null", .help = "the name to report it under"},
    {0},
};

Value *emit_metric(Graph *graph, const Component *metric, Scored scored)
{
    const MetricType *type = (const MetricType *)metric->type;
    if (type->counter.count) {
        size_t width = shape_last(scored.prediction->shape);
        Counting counting = {.count = type->counter.count,
                             .options = metric->options,
                             .counters = type->counter.counters(metric->options, width)};
        return emit_counts(graph, counting, scored);
    }
    Scoring scoring = {.measure = type->measure, .options = metric->options};
    return emit_metric_score(graph, scoring, scored);
}
