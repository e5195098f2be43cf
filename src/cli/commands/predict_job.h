/* What the files of cnet predict share. */
#pragma once

#include "cli/commands/predict_prompt.h"
#include "cli/locate.h"
#include "predict/lines/answer.h"

typedef struct PredictArguments {
    Texts x, text, y, fetch, keep, columns;
    const char *split, *data_dir, *threshold, *output, *cache, *cache_size;
    bool loss;
    long batch_size;
    PromptArguments prompt;
} PredictArguments;

/* One use of the command. It must not move. */
typedef struct PredictJob {
    Invocation *call;
    const PredictArguments *given;
    ModelFiles model;
    Spec *specs;        /* of each of the ensemble's members */
    SplitName split;    /* unless the data is that of --x */
    AtomicFlags naming; /* of the output */
    FetchCache cache;
    Sink sink;
    Ensemble ensemble;
    KeptCells kept;
    NonFiniteSamples non_finite;

    const SourceSpec *stated_input; /* of --x, if that is - or JSON Lines */
    bool reads_texts;               /* --text is - */
    LineAnswers *lines;             /* null unless standard input is answered line by line */
} PredictJob;
