/* Private to logs/: the parts of report.html. Each adds markup that the page's style sheet dresses.
 */
#pragma once

#include "report/html/report.h"

/* Adds `text` so that it stays text, in an element or in a quoted attribute. */
void html_add_text(Text *html, const char *text);

/* Adds <tag attributes>text</tag> from `opening`, which is "tag attributes" and is not escaped. */
void html_add_element(Text *html, const char *opening, const char *text);

/* An SVG of `epochs` values of each series; either may be null. */
void report_add_chart(Text *html, const double *train, const double *validation, size_t epochs);

/* An SVG of the nodes, from the inputs down. */
void report_add_diagram(Text *html, Diagram diagram);

/* The sections on the confusion matrix and the worst mistakes. */
void report_add_classification(Text *html, const Classification *all, const char *split);
