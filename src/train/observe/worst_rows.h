/* Showing an assessment's worst samples as their file has them. */
#pragma once

#include "data/data.h"
#include "report/assessment/assessment.h"

/* Numbers them by their rows in the file, and names their own files if they have any. If the first
 * input comes from a table of no more than 256 columns, which has not changed since it was loaded,
 * it also adds their cells. */
void worst_rows_describe(Assessment *assessment, const Dataset *data);
