/* cnet clean */
#include "cli/commands/clean.h"

#include "base/os/console.h"
#include "runs/inspect.h"

typedef struct CleanArguments {
    long keep;
    bool dry_run;
} CleanArguments;

static const Option options[] = {
    {OPTION("keep", CleanArguments, keep, COUNT), .value = "N",
     .help = "spare the newest N runs (default: 0)"},
    {OPTION("dry-run", CleanArguments, dry_run, FLAG),
     .help = "list what would go, and remove nothing"},
    {0},
};

/* Cleans, fills in the JSON, and lists the runs on `stream` unless that is null. */
static bool clean_and_list(Invocation *call, CleanRequest request, FILE *stream,
                           CleanResult *result, Error *error)
{
    bool ok = run_clean(call->pool, request, result, error);
    run_clean_to_json(result, request.dry_run, call->result);
    Text text = {0};
    run_clean_describe(result, request.dry_run, &text);
    if (stream)
        console_print(stream, text_get(&text));
    text_free(&text);
    return ok;
}

bool clean_logs_first(Invocation *call, CleanRequest request, Error *error)
{
    /* The list is the result of a dry run, and otherwise only a note. */
    FILE *stream = NULL;
    if (request.dry_run && !call->json)
        stream = stdout;
    else if (!request.dry_run && !call->notices.quiet)
        stream = stderr;
    CleanResult result;
    return clean_and_list(call, request, stream, &result, error);
}

static bool clean(Invocation *call, const void *parsed, Error *error)
{
    const CleanArguments *arguments = parsed;
    CleanRequest request = {
        .log_dir = call->operand ? call->operand : RUN_DEFAULT_LOG_DIR,
        .keep = arguments->keep > 0 ? (size_t)arguments->keep : 0,
        .dry_run = arguments->dry_run,
    };
    CleanResult result;
    if (!clean_and_list(call, request, call->json ? NULL : stdout, &result, error))
        return false;
    if (!result.count)
        notice_note(&call->notices, "%s holds no runs", request.log_dir);
    return true;
}

const Command clean_command = {
    .name = "clean",
    .operand = "[LOG_DIR]",
    .summary = "remove old runs",
    .details =
        "Removes the runs that cnet made directly in LOG_DIR (default: " RUN_DEFAULT_LOG_DIR
        "), finished or not.\nIt spares live runs, follows no link and touches nothing else.",
    .options = options,
    .size = sizeof(CleanArguments),
    .run = clean,
};
