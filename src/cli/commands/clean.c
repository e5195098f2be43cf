/* cnet clean */
#include "cli/commands/clean.h"

#include <stdio.h>

typedef struct Arguments {
    long keep;
    bool dry_run;
} Arguments;

static const Option options[] = {
    {OPTION("keep", Arguments, keep, COUNT), "N", .help = "spare the newest N runs (default: 0)"},
    {OPTION("dry-run", Arguments, dry_run, FLAG), .help = "list what would go, and remove nothing"},
    {0},
};

bool clean_logs_first(Invocation *call, CleanRequest request, Error *error)
{
    CleanResult result;
    bool ok = run_clean(call->pool, request, &result, error);
    run_clean_to_json(&result, request.dry_run, call->result);
    Text text = {0};
    run_clean_describe(&result, request.dry_run, &text);
    /* It is the result of a dry run, and otherwise something to know on the way. */
    if (request.dry_run ? !call->json : !call->notices.quiet)
        fputs(text_get(&text), request.dry_run ? stdout : stderr);
    text_free(&text);
    return ok;
}

static bool clean(Invocation *call, const void *parsed, Error *error)
{
    const Arguments *arguments = parsed;
    CleanRequest request = {
        .log_dir = call->operand ? call->operand : RUN_DEFAULT_LOG_DIR,
        .keep = arguments->keep > 0 ? (size_t)arguments->keep : 0,
        .dry_run = arguments->dry_run,
    };
    CleanResult result;
    bool ok = run_clean(call->pool, request, &result, error);
    run_clean_to_json(&result, request.dry_run, call->result);
    Text text = {0};
    run_clean_describe(&result, request.dry_run, &text);
    if (!call->json)
        fputs(text_get(&text), stdout);
    text_free(&text);
    if (ok && !result.count)
        notice_note(&call->notices, "%s holds no runs", request.log_dir);
    return ok;
}

const Command clean_command = {
    .name = "clean",
    .operand = "[LOG_DIR]",
    .summary = "remove old runs",
    .details =
        "Removes the runs that cnet made directly in LOG_DIR (default: " RUN_DEFAULT_LOG_DIR
        "), finished or not.\nIt spares live runs, follows no link and touches nothing else.",
    .options = options,
    .size = sizeof(Arguments),
    .run = clean,
};
