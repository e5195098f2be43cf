/* What a run has to say once it is over. */
#pragma once

#include "train/observe/assess.h"

typedef struct Trainer Trainer;

enum { REPORT_SAMPLES = 10000 }; /* the most that the report's scores and pictures are of */

#define REPORT_LIMITS ((AssessLimits){.samples = REPORT_SAMPLES, .values = 1 << 20})

/* Before run_writer_end: records the skipped samples, and says so if training waited for data for
 * more than a tenth of the `seconds` that it took. */
void run_summary_data(Trainer *trainer, double seconds);

/* After run_writer_end: writes report.html. The run stands without it, so a failure is a warning.
 * It leaves the model with the weights that the run ends with. */
void run_summary_report(Trainer *trainer);
