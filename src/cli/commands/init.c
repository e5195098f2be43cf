/* cnet init */
#include "init/init.h"

#include "base/os/atomic_file.h"
#include "base/os/console.h"
#include "base/os/inputs.h"
#include "cli/command.h"
#include "data/sources/inventory.h"

typedef struct InitArguments {
    Texts target;
    const char *test, *task, *init_weights, *output;
    bool force;
} InitArguments;

static const Option options[] = {
    {OPTION("target", InitArguments, target, TEXTS), "COLUMN",
     .help = "what to predict: a name, or an index from 0; may be repeated"},
    {OPTION("test", InitArguments, test, TEXT), "FILE", .help = "the test data"},
    {OPTION("task", InitArguments, task, TEXT), "TASK",
     .help = "classify, regress or forecast (default: by the target's values)"},
    {OPTION("init-weights", InitArguments, init_weights, TEXT), "FILE",
     .help = "for photos: fine-tune this ResNet, from cnet-fetch-data resnet18"},
    {OPTION("output", InitArguments, output, TEXT), "FILE", .letter = 'o',
     .help = "write the spec there, in place of standard output"},
    {OPTION("force", InitArguments, force, FLAG), .help = "replace that file if it exists"},
    {0},
};

static bool read_task(const char *name, InitTask *task, Error *error)
{
    if (!name)
        *task = INIT_GUESS;
    else if (text_equal(name, "classify"))
        *task = INIT_CLASSIFY;
    else if (text_equal(name, "regress"))
        *task = INIT_REGRESS;
    else if (text_equal(name, "forecast"))
        *task = INIT_FORECAST;
    else
        return fail(error, STATUS_USAGE, "--task must be classify, regress or forecast, not '%s'",
                    name);
    return true;
}

static bool check_output(MemoryPool *pool, const InitArguments *given, Error *error)
{
    const char *path = given->output, *folder = path_folder(pool, path);
    if (!inputs_check_output(path, error))
        return false;
    if (path_is_regular(path) && !given->force)
        return fail(error, STATUS_USAGE, "%s exists; add --force to replace it", path);
    if (!path_is_folder(folder))
        return fail(error, STATUS_RESOURCE, "cannot write %s; make the folder %s", path, folder);
    return true;
}

static bool deliver(Invocation *call, const char *path, const Text *yaml, Error *error)
{
    if (path || !call->json) {
        Bytes content = {.data = text_get(yaml), .size = yaml->length};
        if (!file_replace(path, content, ATOMIC_USER_PATH, error))
            return false;
    }
    json_object_set_new(call->result, "spec", json_text(path));
    json_object_set_new(call->result, "yaml", json_text(text_get(yaml)));
    if (path && !call->json && !call->notices.quiet)
        console_say("wrote %s; read it, and then run cnet train %s", path, path);
    return true;
}

static bool init(Invocation *call, const void *parsed, Error *error)
{
    const InitArguments *given = parsed;
    InitRequest request = {
        .data = call->operand,
        .test = given->test ? path_of_input(given->test) : NULL,
        .weights = given->init_weights,
        .targets = given->target.items,
        .target_count = given->target.count,
        .spec_folder = given->output ? path_folder(call->pool, given->output) : NULL,
    };
    if (!read_task(given->task, &request.task, error))
        return false;
    inventory_add_path(request.data, ".");
    if (request.test)
        inventory_add_path(request.test, ".");
    if (request.weights)
        inputs_add(request.weights);
    if (given->output && !check_output(call->pool, given, error))
        return false;
    Draft draft = {.pool = call->pool, .notices = &call->notices, .request = request};
    bool ok = init_draft(&draft, error);
    if (ok)
        ok = deliver(call, given->output, &draft.yaml, error);
    if (ok &&
        (path_is_descriptor(request.data) || (request.test && path_is_descriptor(request.test))))
        notice_note(&call->notices,
                    "the spec names the pipe as \"-\", which is standard input; pipe the same data "
                    "to the commands that read it, or write a file's name there");
    text_free(&draft.yaml);
    return ok;
}

const Command init_command = {
    .name = "init",
    .operand = "DATA",
    .summary = "write a first spec for a table, images or arrays",
    .details =
        "DATA is a CSV or TSV table, a folder with a folder of images for each class, an npz\n"
        "file, or a folder of IDX files like MNIST's. The spec trains as it stands, and has a\n"
        "comment for each guess.",
    .options = options,
    .size = sizeof(InitArguments),
    .run = init,
};
