/* Answers samples as their lines arrive. Whatever is already waiting runs as one batch, and all
 * that has been read is answered before more is waited for. Memory does not grow with the lines. */
#pragma once

#include "predict/deliver.h"
#include "predict/lines/reader.h"

/* The caller sets the first group of members, and zeroes the rest. It must not move. */
typedef struct LineAnswers {
    MemoryPool *pool;
    const Ensemble *ensemble; /* for its members' networks and layers; they have no data */
    LineReader *reader;
    Sink *sink;
    NonFiniteSamples *non_finite;

    size_t count, bad_count; /* the lines that were answered, and those with an error */
    Error first_bad;
    struct Answerer *answerer;
} LineAnswers;

/* Compiles the networks, begins a reader that has a syntax, and readies the sink to begin. */
bool line_answers_begin(LineAnswers *answers, Error *error);

/* Answers and writes all that has been read. It is the StreamIdler of the reader's stream. */
bool line_answers_flush(void *answers, Error *error);

/* Answers the lines once the sink has begun. A bad line is no failure. */
bool line_answers_run(LineAnswers *answers, Error *error);

/* Closes the reader's stream too. */
void line_answers_close(LineAnswers *answers);
