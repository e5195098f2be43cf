/* Command-line options, read into a struct by a table that also gives their help. */
#pragma once

#include "base/text/text.h"

enum { OPTION_NO_COUNT = -1 };

typedef struct Texts {
    const char **items;
    size_t count;
} Texts;

typedef enum OptionKind {
    OPTION_FLAG,  /* bool */
    OPTION_TEXT,  /* const char *; null if not given */
    OPTION_TEXTS, /* Texts; may be repeated */
    OPTION_COUNT, /* long, at least `least`; OPTION_NO_COUNT if not given */
} OptionKind;

typedef struct Option {
    const char *name; /* "log-dir" */
    size_t offset;    /* in the struct that the table is read into */
    OptionKind kind;
    const char *value; /* "DIR" in the help; null for a flag */
    const char *help;
    char letter; /* the short form, if any */
    long least;
} Option;

/* The start of a table's row: {OPTION("keep", CleanArguments, keep, COUNT), .value = "N"}. */
#define OPTION(spelling, Struct, member, KIND) \
    .name = (spelling), .offset = offsetof(Struct, member), .kind = OPTION_##KIND

/* A table of options, and the zeroed struct that it is read into. */
typedef struct OptionGroup {
    const Option *options; /* up to one with no name; may be null */
    void *values;
} OptionGroup;

typedef struct OptionParser {
    MemoryPool *pool;
    const char *command; /* "train", for messages */
    const OptionGroup *groups;
    size_t group_count;
    bool takes_operand;
} OptionParser;

/* Reads `words`, which end with a null, into the groups and *operand. An option is `--name value`,
 * `--name=value` or the same with `-x`; after `--` there are only operands. Texts that are stored
 * point into `words`. Failures are STATUS_USAGE. */
bool options_parse(const OptionParser *parser, char *const *words, const char **operand,
                   Error *error);

/* Reads `text` as an OPTION_COUNT, which `name` stands for in the message. */
bool options_read_count(const char *name, const char *text, long least, long *count, Error *error);

/* Adds a line of help for each option. The table may be null. */
void options_describe(const Option *options, Text *text);
