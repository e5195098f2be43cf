/* Finds the command, runs it, and turns its outcome into output and an exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "cli/command.h"
#include "kernels/kernels.h"

static bool has_option(int argc, char **argv, const char *option)
{
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++)
        if (text_equal(argv[i], option))
            return true;
    return false;
}

/* These two may run on any thread, and cannot allocate. */
static void out_of_memory(void)
{
    fputs("cnet: error: out of memory\n", stderr);
    _exit(STATUS_RESOURCE);
}

static void out_of_memory_in_json(void)
{
    puts("{\"status\": \"failed\", \"error\": \"out of memory\"}");
    fflush(stdout);
    out_of_memory();
}

static void show_overview(FILE *stream)
{
    Text text = {0};
    command_overview(&text);
    fputs(text_get(&text), stream);
    text_free(&text);
}

static void show_version(void)
{
    Error error;
    const Kernels *kernels = kernels_choose(getenv("CNET_KERNELS"), &error);
    printf("cnet %s\nkernels: %s (available:", CNET_VERSION, kernels ? kernels->name : "none");
    for (size_t i = 0; kernels_available(i); i++)
        printf(" %s", kernels_available(i));
    printf(")\nblas: %s\n", kernels_blas_name().text);
}

static void show_help(const Command *command)
{
    Text text = {0};
    command_help(command, &text);
    fputs(text_get(&text), stdout);
    text_free(&text);
}

static void show_result(const Invocation *call, const Error *error)
{
    if (error->status != STATUS_OK) {
        if (!json_object_get(call->result, "status"))
            json_object_set_new(call->result, "status", json_string("failed"));
        json_object_set_new(call->result, "error", json_text(error->message));
    }
    Text text = {0};
    json_write(&text, call->result, 0);
    puts(text_get(&text));
    text_free(&text);
}

static void run_command(Invocation *call, bool wants_help, Error *error)
{
    const Command *command = command_find(call->argv[1], error);
    if (!command && call->argv[1][0] == '-')
        error_set(error, STATUS_USAGE, "the command comes first, as in cnet train SPEC %s",
                  call->argv[1]);
    else if (!command && path_is_regular(call->argv[1]))
        error_set(error, STATUS_USAGE, "the command comes first, as in cnet train %s",
                  call->argv[1]);
    if (command && wants_help) {
        show_help(command);
        return;
    }
    const void *arguments = command ? command_parse(command, call, error) : NULL;
    if (arguments && command->run(call, arguments, error))
        error->status = STATUS_OK;
    if (call->json)
        show_result(call, error);
}

int main(int argc, char **argv)
{
    bool json = has_option(argc, argv, "--json");
    bool wants_help = has_option(argc, argv, "--help") || has_option(argc, argv, "-h");
    memory_on_exhaustion(json ? out_of_memory_in_json : out_of_memory);
    json_setup();
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then a failed write like any other */

    Pool pool = {0};
    Error error = {0};
    Invocation call = {
        .pool = &pool, .argc = argc, .argv = argv, .json = json, .result = json_object()};
    if (argc < 2) {
        show_overview(stderr);
        error_set(&error, STATUS_USAGE, "missing COMMAND");
    } else if (text_equal(argv[1], "--version")) {
        show_version();
    } else if (wants_help && argv[1][0] == '-') {
        show_overview(stdout);
    } else {
        run_command(&call, wants_help, &error);
    }
    if ((fflush(stdout) != 0 || ferror(stdout)) && error.status == STATUS_OK)
        error_set(&error, STATUS_RESOURCE, "cannot write to standard output: %s", strerror(errno));
    if (error.status != STATUS_OK)
        fprintf(stderr, "cnet: %s%s\n", error.status < STATUS_SIGINT ? "error: " : "",
                error.message);
    json_decref(call.result);
    pool_free(&pool);
    return (int)error.status;
}
