/* Private to this folder: the parts of report.html, one to a file. */
#pragma once

#include "formats/events/diagram.h"
#include "report/classification/classification.h"
#include "report/html/markup.h"

/* The <style> element, which defines the classes that the other parts use. */
void report_add_style(Text *html);

/* An SVG of `epochs` values of each series; either may be null. It marks `kept_epoch`, which
 * counts from 1, unless that is 0. */
void report_add_chart(Text *html, const double *train, const double *validation, size_t epochs,
                      size_t kept_epoch);

/* An SVG of the nodes, from the inputs down. */
void report_add_diagram(Text *html, Diagram diagram);

/* The sections on the confusion matrix and the worst mistakes. */
void report_add_classification(Text *html, const Classification *all, const char *split);
