/* A spec that is being written, and what is known of its data. It is text rather than a Tree,
 * because its comments matter as much as its values. */
#pragma once

#include "base/shape.h"

typedef enum InitTask { INIT_GUESS, INIT_CLASSIFY, INIT_REGRESS, INIT_FORECAST } InitTask;

typedef struct InitRequest {
    const char *data;
    const char *test;    /* may be null */
    const char *weights; /* to fine-tune; may be null */
    const char *const *targets;
    size_t target_count;
    InitTask task;
    const char *spec_folder; /* null if nobody knows where the spec will lie */
} InitRequest;

typedef enum HeadKind {
    HEAD_NUMBERS,
    HEAD_TWO_CLASSES,
    HEAD_CLASSES,
    HEAD_ONE_HOT,
    HEAD_LABELS, /* any number of which may apply */
} HeadKind;

/* One output of the model. */
typedef struct ModelHead {
    HeadKind kind;
    size_t units;
    const char *name; /* if there are several */
} ModelHead;

static inline ModelHead head_of_classes(size_t classes)
{
    if (classes == 2)
        return (ModelHead){.kind = HEAD_TWO_CLASSES, .units = 1};
    return (ModelHead){.kind = HEAD_CLASSES, .units = classes};
}

typedef enum InputKind {
    INPUT_FEATURES, /* a table's, which are encoded before the model sees them */
    INPUT_TEXT,     /* the same, where all of them are texts */
    INPUT_NUMBERS,
    INPUT_IMAGES,
} InputKind;

typedef struct Problem {
    InputKind input;
    Shape shape;       /* of a sample, unless it is features */
    bool is_bytes;     /* its values are from 0 to 255 */
    bool is_photos;    /* it is class folders of images */
    const char *trunk; /* the block that request.weights is for */
    bool has_bins;     /* some of its features do */
    size_t rows;       /* that train, once the validation data is taken away */
    ModelHead *heads;
    size_t head_count;
} Problem;

typedef struct Draft {
    MemoryPool *pool;
    Notices *notices;
    InitRequest request;
    Text yaml;
    Problem problem;
    const char *dir; /* where the data's paths start, from the root */
} Draft;

/* Adds a line, and ends it with `comment` unless that is null. A comment may hold any bytes. */
void draft_line(Draft *draft, const char *comment, const char *format, ...) PRINTF_LIKE(3);

/* `text` as a YAML scalar on one line, which may stand anywhere. */
const char *draft_quote(Draft *draft, const char *text);

/* Begins the `data` section, whose paths start from `folder`. */
void draft_begin_data(Draft *draft, const char *folder);

/* The folder for that: the file's own, or for a shell's pipe the working directory. */
const char *draft_folder_of(Draft *draft, const char *file);

/* A file or a folder as that section names it, quoted. */
const char *draft_path(Draft *draft, const char *path);

/* A file as the other sections name it, quoted. */
const char *draft_path_from_spec(Draft *draft, const char *path);

/* In place of a test split, for a file that has no targets. */
void draft_note_unlabelled(Draft *draft, const char *path);

/* Ends the section by taking validation data from problem.rows. The heads must be known. */
bool draft_hold_out(Draft *draft, Error *error);

void draft_add_head(Draft *draft, ModelHead head);
