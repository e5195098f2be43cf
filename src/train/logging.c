#include "train/logging.h"

#include "logs/run.h"

static const Field logs_fields[] = {
    {FIELD(LogsSpec, dir, TEXT), .fallback = RUN_DEFAULT_LOG_DIR,
     .help = "where each run gets its directory"},
    {0},
};

const Record logs_record = {sizeof(LogsSpec), .fields = logs_fields};
