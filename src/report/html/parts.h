/* Private to this folder: the parts of report.html, one to a file. */
#pragma once

#include "formats/events/diagram.h"
#include "report/assessment/assessment.h"
#include "report/html/markup.h"

/* The <style> element, which defines the classes that the other parts use. */
void report_add_style(Text *html);

/* An SVG of `epochs` values of each series; either may be null. It marks `kept_epoch`, which
 * counts from 1, unless that is 0. */
void report_add_chart(Text *html, const double *train, const double *validation, size_t epochs,
                      size_t kept_epoch);

/* An SVG of the nodes, from the inputs down. */
void report_add_diagram(Text *html, Diagram diagram);

/* All the sections about an output. `split` may be null. */
void report_add_assessment(Text *html, const Assessment *assessment, const char *split,
                           bool is_named);

/* The section on the confusion matrix. `samples` says what it counts: "validation samples". */
void report_add_confusion(Text *html, const Classification *all, const char *samples);

/* A card of the worst mistakes, with their images if they have any. */
void report_add_mistakes(Text *html, const Classification *all);

/* The section on the curves of two classes. */
void report_add_thresholds(Text *html, const Assessment *assessment);

/* A row of three plots of a regression. */
void report_add_scatter(Text *html, const Scatter *scatter);

/* A section of strips, if there are any. `heading` is not escaped. */
void report_add_strips(Text *html, const char *heading, const Strips *strips);

/* An <img> of a sample, which holds the picture itself. */
void report_add_picture(Text *html, Picture picture, size_t sample);
