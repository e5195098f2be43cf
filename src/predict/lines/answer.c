#include "predict/lines/answer.h"

#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "predict/mean.h"
#include "runtime/session.h"

enum { MAX_HELD_BYTES = 1 << 20 }; /* of the kept cells of a batch */

/* A line that has been read, and not answered yet. */
typedef struct PendingLine {
    const char *error; /* null if it is the next sample of the sessions */
    Bytes *kept;
} PendingLine;

typedef struct Answerer {
    Session **sessions; /* one for each member */
    LayerMean *means;   /* one for each layer */
    const float **values;
    size_t capacity;

    PendingLine *pending;
    size_t pending_count;
    MemoryPool held; /* their errors and cells */
    size_t held_bytes;
} Answerer;

static Session *start_session(MemoryPool *pool, Prediction *member, size_t capacity, Error *error)
{
    Network *network = member->network;
    Error ignored; /* the inputs are then tensors */
    SessionRequest request = {
        .engine = &network->engine,
        .capacity = capacity,
        .fetches = member->layers,
        .encoder = row_encoder_new(pool, network, &ignored),
        .samples_apart = true,
    };
    budget_add(&network->budget, MEMORY_WORKING, prediction_bytes(member, capacity));
    if (!budget_check(&network->budget, error))
        return NULL;
    Session *session = session_new(pool, network, request, error);
    if (session)
        member->computed = session->program->computes;
    return session;
}

static bool start_sessions(LineAnswers *answers, Error *error)
{
    MemoryPool *pool = answers->pool;
    const Ensemble *ensemble = answers->ensemble;
    Layers layers = ensemble->members[0].layers;
    size_t capacity = prediction_chunk(&ensemble->members[0], SIZE_MAX);
    Answerer *answerer = POOL_NEW(pool, Answerer);
    *answerer = (Answerer){
        .sessions = pool_alloc(pool, ensemble->count, sizeof(Session *)),
        .means = layer_means_new(pool, layers, ensemble->outputs),
        .values = pool_alloc(pool, layers.count, sizeof(float *)),
        .capacity = capacity,
        .pending = pool_alloc(pool, capacity, sizeof(PendingLine)),
    };
    answers->answerer = answerer;
    for (size_t i = 0; i < ensemble->count; i++) {
        answerer->sessions[i] = start_session(pool, &ensemble->members[i], capacity, error);
        if (!answerer->sessions[i])
            return false;
    }
    return true;
}

bool line_answers_begin(LineAnswers *answers, Error *error)
{
    LineReader *reader = answers->reader;
    Sink *sink = answers->sink;
    reader->keeps_json = reader->syntax == &json_syntax && sink->format == &sink_json_lines;
    if (!start_sessions(answers, error))
        return false;
    if (!line_reader_begin(reader, error))
        return false;
    sink->kept = reader->kept_names;
    sink->kept_count = reader->kept_count;
    sink->kept_are_json = reader->keeps_json;
    sink->with_errors = true;
    return true;
}

static const float *const *results_of(const LineAnswers *answers, size_t sample)
{
    const Answerer *answerer = answers->answerer;
    size_t members = answers->ensemble->count;
    for (size_t i = 0; i < answers->sink->layers.count; i++) {
        for (size_t m = 0; members > 1 && m < members; m++)
            layer_mean_add(&answerer->means[i], session_result(answerer->sessions[m], i, sample));
        answerer->values[i] = members > 1 ? layer_mean_finish(&answerer->means[i], members)
                                          : session_result(answerer->sessions[0], i, sample);
    }
    return answerer->values;
}

static void run_sessions(const LineAnswers *answers)
{
    for (size_t i = 0; i < answers->ensemble->count; i++) {
        Session *session = answers->answerer->sessions[i];
        double start = clock_seconds();
        if (session->count)
            session_run(session);
        answers->ensemble->members[i].seconds += clock_seconds() - start;
    }
}

static bool answer_pending(LineAnswers *answers, Error *error)
{
    Answerer *answerer = answers->answerer;
    run_sessions(answers);
    for (size_t i = 0, next = 0; i < answerer->pending_count; i++) {
        const PendingLine *line = &answerer->pending[i];
        SinkSample sample = {
            .position = answers->count,
            .row = answers->count,
            .kept = line->kept,
            .values = line->error ? NULL : results_of(answers, next++),
            .error = line->error,
        };
        answers->count++;
        if (!deliver_sample(answers->sink, &sample, answers->non_finite, error))
            return false;
    }
    for (size_t i = 0; i < answers->ensemble->count; i++)
        session_clear(answerer->sessions[i]);
    pool_free(&answerer->held);
    answerer->pending_count = answerer->held_bytes = 0;
    if (interrupt_pending())
        return fail(error, interrupt_pending(), "interrupted");
    return true;
}

bool line_answers_flush(void *answers, Error *error)
{
    Sink *sink = ((LineAnswers *)answers)->sink;
    if (!sink->file.open) /* the first line has yet to say which columns there are */
        return true;
    return answer_pending(answers, error) && sink_flush(sink, error);
}

/* To all the sessions or to none. */
static bool add_sample(const LineAnswers *answers, const LineSample *sample, Error *error)
{
    Session *const *sessions = answers->answerer->sessions;
    for (size_t i = 0; i < answers->ensemble->count; i++) {
        bool added = sample->cells
                         ? session_add_cells(sessions[i], sample->cells, &sample->decimal, error)
                         : session_add_tensors(sessions[i], sample->tensors, error);
        if (added)
            continue;
        while (i > 0)
            sessions[--i]->count--;
        return false;
    }
    return true;
}

/* `fault` is null for a line whose sample has been added. */
static void hold_line(LineAnswers *answers, const Bytes *kept, Error *fault)
{
    Answerer *answerer = answers->answerer;
    MemoryPool *held = &answerer->held;
    size_t kept_count = answers->reader->kept_count;
    PendingLine *line = &answerer->pending[answerer->pending_count++];
    *line = (PendingLine){0};
    if (kept_count)
        line->kept = pool_copy(held, kept, kept_count * sizeof *kept);
    for (size_t i = 0; i < kept_count; i++) {
        if (kept[i].data)
            line->kept[i].data = pool_copy(held, kept[i].data, kept[i].size);
        answerer->held_bytes += kept[i].size;
    }
    if (!fault)
        return;
    error_prepend(fault, "line %zu: ", answers->reader->lines.number);
    line->error = pool_text(held, fault->message);
    if (!answers->bad_count++)
        answers->first_bad = *fault;
}

/* While it waits for the line, the earlier ones are answered. */
static LineOutcome take_line(LineAnswers *answers, Bytes *kept, Error *error)
{
    max_align_t room[256];
    MemoryPool scratch = pool_within(room, sizeof room);
    LineSample sample;
    LineOutcome outcome = line_reader_next(answers->reader, &scratch, &sample, kept, error);
    if (outcome == LINE_READ && !add_sample(answers, &sample, error))
        outcome = LINE_BAD;
    if (outcome == LINE_READ || outcome == LINE_BAD)
        hold_line(answers, kept, outcome == LINE_BAD ? error : NULL);
    pool_free(&scratch);
    return outcome;
}

bool line_answers_run(LineAnswers *answers, Error *error)
{
    const Answerer *answerer = answers->answerer;
    Bytes *kept = pool_alloc(answers->pool, answers->reader->kept_count, sizeof *kept);
    for (;;) {
        LineOutcome outcome = take_line(answers, kept, error);
        if (outcome == LINE_END)
            return answer_pending(answers, error);
        if (outcome == LINE_FAILED) {
            if (error->status == STATUS_DATA) /* the lines before the damage are sound */
                line_answers_flush(answers, &(Error){0});
            return false;
        }
        bool is_full =
            answerer->pending_count == answerer->capacity || answerer->held_bytes > MAX_HELD_BYTES;
        if (is_full && !answer_pending(answers, error))
            return false;
    }
}

void line_answers_close(LineAnswers *answers)
{
    stream_close(answers->reader->lines.text);
    if (answers->answerer)
        pool_free(&answers->answerer->held);
}
