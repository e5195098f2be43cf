/* A command is a table of options and a function. Parsing and --help follow from the table. */
#pragma once

#include "base/json.h"
#include "exec/cluster/cluster.h"

typedef struct Texts {
    const char **items;
    size_t count;
} Texts;

typedef enum OptionKind {
    OPTION_FLAG,  /* bool */
    OPTION_TEXT,  /* const char *; null if not given */
    OPTION_TEXTS, /* Texts; may be repeated */
    OPTION_COUNT, /* long, at least `least`; -1 if not given */
} OptionKind;

typedef struct Option {
    const char *name; /* "log-dir" */
    size_t offset;    /* in the command's struct of arguments */
    OptionKind kind;
    const char *value; /* "DIR" in the help; null for a flag */
    const char *help;
    char letter; /* the short form, if any */
    long least;
} Option;

/* The start of a table's row: {OPTION("keep", Arguments, keep, COUNT), "N", .help = "..."}. */
#define OPTION(name, Struct, member, KIND) name, offsetof(Struct, member), OPTION_##KIND

/* Options that mean the same to several commands. */
#define DATA_DIR_OPTION(Struct)                        \
    OPTION("data-dir", Struct, data_dir, TEXT), "DIR", \
        .help = "where the data files are (default: CNET_DATA_DIR, or the spec's)"
#define SKIP_MISMATCH_OPTION(Struct)                      \
    OPTION("skip-mismatch", Struct, skip_mismatch, FLAG), \
        .help = "load only the layers that match by name and shape"

/* One run of the program. */
typedef struct Invocation {
    MemoryPool *pool; /* lives until exit */
    int argc;
    char **argv;
    const char *operand; /* null if there is none */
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
    bool (*run)(Invocation *call, const void *arguments, Error *error);
} Command;

/* Every command, up to a null. */
extern const Command *const commands[];

const Command *command_find(const char *name, Error *error);

/* Reads call->argv from index 2 on into `call` and a new struct of arguments, or returns null. */
void *command_parse(const Command *command, Invocation *call, Error *error);

/* A new reference: call->argv, as run.json keeps it. */
json_t *command_words(const Invocation *call);

void command_help(const Command *command, Text *text);

/* Every command, on a line each. */
void command_overview(Text *text);
