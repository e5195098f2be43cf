/* A run directory beside a sound one. An input is its run.json, a zero, and its spec.yaml. */
#include "cli/commands/registry.h"
#include "fuzz.h"
#include "runs/clean.h"
#include "runs/run.h"

#define LOG_DIR "logs"
#define SOUND LOG_DIR "/20260101-000000-sound/"
#define FUZZED LOG_DIR "/20260102-000000-fuzzed/"

static void write_text(const char *path, const char *text)
{
    fuzz_write(path, (Bytes){text, strlen(text)});
}

static void make_runs(void)
{
    Error error;
    fuzz_expect(folder_make(SOUND, &error) && folder_make(FUZZED, &error), error.message);
    write_text(SOUND RUN_RECORD, "{\"generator\": \"cnet\", \"format_version\": 1, \"name\": "
                                 "\"sound\", \"status\": \"finished\", \"scores\": {\"loss\": 1}}");
    write_text(SOUND RUN_SPEC, "{seed: 1, fit: {epochs: 2}}");
}

/* No run may keep the others from being listed or cleaned. */
static void expect_listing(MemoryPool *pool)
{
    Error error;
    Invocation call = {pool, .operand = LOG_DIR, .result = json_object()};
    fuzz_expect(command_find("runs", &error)->run(&call, NULL, &error), error.message);
    Text text = {0};
    json_write(&text, call.result, 0);
    json_decref(call.result);
    CleanResult cleaned;
    fuzz_expect(run_clean(pool, (CleanRequest){LOG_DIR, .dry_run = true}, &cleaned, &error),
                error.message);
    run_clean_describe(&cleaned, true, &text);
    text_free(&text);
}

bool fuzz_run(MemoryPool *pool, Bytes input, Error *error)
{
    if (!path_exists(LOG_DIR))
        make_runs();
    write_text(FUZZED RUN_RECORD, fuzz_take_text(pool, &input));
    fuzz_write(FUZZED RUN_SPEC, input);
    expect_listing(pool);
    RunInfo newest;
    Run run = {0};
    bool ok =
        run_newest(pool, LOG_DIR, NULL, &newest, error) && run_reopen(pool, FUZZED, &run, error);
    run_close(&run);
    return ok;
}
