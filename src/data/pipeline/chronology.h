/* Windows take a table's rows for even steps in time, which its dates may contradict. */
#pragma once

#include "data/sources/source.h"

/* Warns if the source is a table whose first column of dates runs backwards, repeats or jumps. */
void chronology_check(const DataSource *source, Notices *notices);
