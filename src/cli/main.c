/* Finds the command, runs it, and turns its outcome into output and an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "base/os/inputs.h"
#include "base/text/unicode.h"
#include "base/version.h"
#include "cli/commands/registry.h"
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
    console_say_last("cnet: error: out of memory\n");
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
    command_overview(command_registry, console_width(stream) > 0, &text);
    console_print(stream, text_get(&text));
    text_free(&text);
}

static void show_version(void)
{
    Error error;
    const Kernels *kernels = kernels_choose(getenv("CNET_KERNELS"), &error);
    Text text = {0};
    text_printf(&text, "cnet %s\nkernels: %s (available:", CNET_VERSION,
                kernels ? kernels->name : "none");
    for (size_t i = 0; kernels_available(i); i++)
        text_printf(&text, " %s", kernels_available(i));
    text_printf(&text, ")\nblas: %s\n", kernels_blas_name().text);
    console_print(stdout, text_get(&text));
    text_free(&text);
}

static void show_help(const Command *command)
{
    Text text = {0};
    command_help(command, console_width(stdout) > 0, &text);
    console_print(stdout, text_get(&text));
    text_free(&text);
}

static void show_result(const Invocation *call, const Error *error)
{
    if (error->status != STATUS_OK) {
        if (!json_object_get(call->result, "status"))
            json_object_set_new(call->result, "status", json_string("failed"));
        json_object_set_new(call->result, "error", json_text(error->message));
    }
    Text json = {0}, visible = {0};
    json_write(&json, call->result, 0);
    unicode_add_visible_json(&visible, text_get(&json));
    puts(text_get(&visible));
    text_free(&visible);
    text_free(&json);
}

/* A command that ranks cannot share is done once, which would not do if each was given its own. */
static bool run_on_rank_zero(const Command *command, Invocation *call, const void *arguments,
                             Error *error)
{
    Cluster world = call->cluster;
    uint64_t words = 0;
    for (int i = 1; i < call->argc; i++)
        words = hash_text(call->argv[i], words);
    size_t different = cluster_find_different(&world, words);
    if (different)
        return fail(error, STATUS_USAGE,
                    "rank %zu has other arguments than rank 0, but cnet %s runs on rank 0 alone; "
                    "unset %s if separate commands are meant",
                    different, command->name, cluster_launch().variable);
    if (world.rank)
        return true;
    notice_note(&call->notices, "cnet %s runs on rank 0 alone, and needs no launcher",
                command->name);
    call->cluster = cluster_alone();
    return command->run(call, arguments, error);
}

/* A null command is one that was not found: the ranks must still agree on that failure. */
static bool run_on_cluster(const Command *command, Invocation *call, Error *error)
{
    Cluster world = cluster_world();
    call->cluster = world;
    const void *arguments = command ? command_parse(command, call, error) : NULL;
    bool all_parsed = cluster_agree(&world, arguments != NULL, NULL, error);
    if (!all_parsed || !command)
        return false;
    bool ok;
    if (command->collective || world.size == 1)
        ok = command->run(call, arguments, error);
    else
        ok = run_on_rank_zero(command, call, arguments, error);
    cluster_rest(&world);
    return cluster_agree(&world, ok, NULL, error);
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
    Launch launch = command && command->ignores_launcher ? (Launch){.size = 1} : cluster_launch();
    bool started = cluster_start(launch, command && command->collective, error);
    if (started && run_on_cluster(command, call, error))
        error->status = STATUS_OK; /* it may hold a failure that the command got over */
    if (call->json && call->cluster.rank == 0)
        show_result(call, error);
}

/* The next file to be opened would take a closed stream's descriptor, and get its messages. What
 * stands in is open in the wrong direction, so that using it still fails. */
static void reserve_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    bool json = has_option(argc, argv, "--json");
    bool wants_help = has_option(argc, argv, "--help") || has_option(argc, argv, "-h");
    memory_on_exhaustion(json ? out_of_memory_in_json : out_of_memory);
    json_setup();
    inputs_begin();
    /* malloc reserves 64 MB of address space for each thread, which no budget has room for. */
    if (machine_memory_limits().address_space != SIZE_MAX)
        mallopt(M_ARENA_MAX, 1);
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then a failed write like any other */

    MemoryPool pool = {0};
    Error error = {0};
    Invocation call = {
        .pool = &pool,
        .argc = argc,
        .argv = argv,
        .commands = command_registry,
        .json = json,
        .result = json_object(),
    };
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
    bool printed = fflush(stdout) == 0 && !ferror(stdout);
    if (!printed && error.status == STATUS_OK)
        error_set(&error, STATUS_RESOURCE, "cannot write to standard output: %s", strerror(errno));
    if (error.status != STATUS_OK && call.cluster.rank == 0)
        console_say("cnet: %s%s", status_is_signal(error.status) ? "" : "error: ", error.message);
    json_decref(call.result);
    pool_free(&pool);
    inputs_end();
    cluster_stop(); /* last: a launcher ends every rank as soon as one exits with a failure */
    return (int)error.status;
}
