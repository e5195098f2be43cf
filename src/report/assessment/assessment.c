#include "report/assessment/assessment.h"

#include <stdlib.h>

Assessment *assessment_new(const char *output, OutputKind kind)
{
    Assessment *assessment = memory_new(1, sizeof *assessment);
    assessment->output = pool_text(&assessment->pool, output);
    assessment->kind = kind;
    assessment->scores = SHEET_NEW(&assessment->pool, "score", "model", "trivial");
    return assessment;
}

void assessment_free(Assessment *assessment)
{
    if (!assessment)
        return;
    classification_free(assessment->classification);
    pool_free(&assessment->pool);
    free(assessment);
}

void assessment_add_score(Assessment *assessment, const char *name, double model, double trivial)
{
    sheet_add_text(&assessment->scores, name);
    sheet_add_number(&assessment->scores, model);
    sheet_add_number(&assessment->scores, trivial);
}

void assessment_add_worst(Assessment *assessment, uint32_t id)
{
    assessment->worst_ids[sheet_rows(&assessment->worst)] = id;
    sheet_add_number(&assessment->worst, id);
}

static json_t *scores_to_json(const Sheet *scores, size_t column)
{
    json_t *json = json_object();
    for (size_t i = 0; i < sheet_rows(scores); i++)
        json_object_set_new(json, sheet_cell(scores, i, SCORES_NAME).text,
                            json_float(sheet_cell(scores, i, column).number));
    return json;
}

static json_t *point_to_json(OperatingPoint point)
{
    return json_pack("{sfsfsfsf}", "threshold", point.threshold, "f1", point.f1, "precision",
                     point.precision, "recall", point.recall);
}

json_t *assessment_to_json(const Assessment *assessment)
{
    static const char *const kinds[] = {[OUTPUT_CLASSES] = "classes",
                                        [OUTPUT_LABELS] = "labels",
                                        [OUTPUT_VALUES] = "values",
                                        [OUTPUT_PIXELS] = "pixels"};
    json_t *json = json_object();
    json_object_set_new(json, "kind", json_text(kinds[assessment->kind]));
    json_object_set_new(json, "samples", json_integer((json_int_t)assessment->samples));
    json_object_set_new(json, "model", scores_to_json(&assessment->scores, SCORES_MODEL));
    json_object_set_new(json, "trivial", scores_to_json(&assessment->scores, SCORES_TRIVIAL));
    if (sheet_rows(&assessment->curve))
        json_object_set_new(json, "best_f1", point_to_json(assessment->ranking.best));
    if (sheet_rows(&assessment->parts))
        json_object_set_new(json, "targets", sheet_to_json(&assessment->parts));
    if (sheet_rows(&assessment->importance))
        json_object_set_new(json, "importance", sheet_to_json(&assessment->importance));
    return json;
}
