/* A command is a table of options and a function. Parsing and --help follow from the table. */
#pragma once

#include "base/text/json.h"
#include "cli/options.h"
#include "exec/cluster/cluster.h"

/* Options that mean the same to several commands. */
#define DATA_DIR_OPTION(Struct)                 \
    OPTION("data-dir", Struct, data_dir, TEXT), \
        .value = "DIR", .help = "where the data files are (default: CNET_DATA_DIR, or the spec's)"
#define SKIP_MISMATCH_OPTION(Struct)                      \
    OPTION("skip-mismatch", Struct, skip_mismatch, FLAG), \
        .help = "load only the layers that match by name and shape"

/* One run of the program. */
typedef struct Invocation {
    MemoryPool *pool; /* lives until exit */
    int argc;
    char **argv;
    const struct Command *const *commands; /* all that there are, up to a null */
    const char *operand;                   /* null if there is none */
    bool json;
    long threads;    /* from --threads or CNET_THREADS; -1 if neither is set */
    Notices notices; /* .quiet is --quiet */
    Cluster cluster; /* the ranks that run this command; only rank 0 may write to stdout */
    /* What --json prints at exit, with `status` and `error` added on failure. A command fills it
     * in any case, and writes to stdout itself only if !json. */
    json_t *result;
} Invocation;

typedef struct Command {
    const char *name;
    const char *operand;   /* "SPEC", "[MODEL]" if it is optional, or null */
    const char *summary;   /* one line */
    const char *details;   /* for --help; may be null */
    const Option *options; /* up to one with no name; may be null */
    size_t size;           /* of the struct that they are read into */
    bool computes;         /* takes --threads */
    /* Under mpirun, every rank runs it, not only rank 0. Having failed or not, all must return
     * without leaving another in a collective call. Rank 0 then reports the first failure. */
    bool collective;
    bool ignores_launcher; /* like --help, it answers on whichever rank it is asked */
    bool (*run)(Invocation *call, const void *arguments, Error *error);
} Command;

/* Reads call->argv from index 2 on into `call` and a new struct of arguments, or returns null. */
void *command_parse(const Command *command, Invocation *call, Error *error);

/* A new reference: call->argv, as run.json keeps it. */
json_t *command_words(const Invocation *call);

/* With `unbroken`, each paragraph is one line, for console_print to fold to a terminal. */
void command_help(const Command *command, bool unbroken, Text *text);

/* Adds the usage of cnet itself, with a line for each of `commands`. */
void command_overview(const Command *const *commands, bool unbroken, Text *text);
