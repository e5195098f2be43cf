/* --clean-logs, for the commands that make runs. */
#pragma once

#include "cli/command.h"
#include "runs/clean.h"

/* run_clean, with its result told to the user and added to the JSON. */
bool clean_logs_first(Invocation *call, CleanRequest request, Error *error);
