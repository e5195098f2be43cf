/* report.html: one page about a run, with no script and nothing to fetch. */
#pragma once

#include "formats/events/diagram.h"
#include "report/assessment/assessment.h"
#include "runs/history.h"

#define REPORT_FILE "report.html"

typedef struct ReportFact {
    const char *label, *value; /* "started", "2026-12-25 05:14 UTC" */
} ReportFact;

/* Any text may hold any characters. What is null or empty is left out, but for the title. */
typedef struct Report {
    const char *title;
    const char *status; /* as run_status_name gives it */
    const ReportFact *facts;
    size_t fact_count;
    const History *history; /* `val_x` is drawn together with `x` */
    size_t kept_epoch; /* whose weights were restored, from 1; 0 if the run ends with its last */
    Diagram diagram;
    const Assessment *const *assessments;
    size_t assessment_count;
    const char *split; /* that they are of: "validation" */
    bool has_several_outputs;
    const char *spec;
} Report;

/* Renders it as HTML and replaces `path`. */
bool report_write(const Report *report, const char *path, Error *error);
