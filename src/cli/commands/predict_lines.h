/* cnet predict --x - and --text -, which answer standard input line by line, as they do a file of
 * JSON Lines. Each of these does
 * nothing for a job with other inputs. */
#pragma once

#include "cli/commands/predict_job.h"

/* Sets `stated_input` or `reads_texts`. */
bool predict_lines_read_usage(PredictJob *job, Error *error);

/* Once the members are loaded: waits for the first line, sets job->lines, and readies the sink to
 * begin. If the input has to be read as a file is, it leaves job->lines null. */
bool predict_lines_open(PredictJob *job, Error *error);

/* After the last line: fails if any was answered with an error. */
bool predict_lines_report(const PredictJob *job, Error *error);

void predict_lines_close(PredictJob *job);
