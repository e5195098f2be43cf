#include "train/observe/observer.h"

#include "base/os/machine.h"
#include "report/classification/report.h"
#include "report/graphs/describe.h"
#include "report/summaries.h"
#include "train/observe/classify.h"
#include "train/observe/image_summaries.h"
#include "train/observe/probe.h"
#include "train/observe/profile.h"
#include "train/observe/result_names.h"
#include "train/ranks.h"

/* A folder of events. Each collection that is counted in batches has one. Those counted in epochs
 * share the first, where what several of them want at once is logged once. */
typedef struct LogChannel {
    const Collection *collection; /* null for the first */
    Events *events;               /* null if all that it logs is profiles */
    LogSelection due;
    ClipCount *clips;
    struct {
        double began, waited; /* the clock and the dataset's count when the queue was last logged */
        double fullness;      /* summed over the steps since */
        size_t steps;
    } queue;
} LogChannel;

struct Observer {
    Trainer *trainer;
    Probe probe;
    Topics topics; /* of all collections */
    LogChannel *channels;
    size_t channel_count;
    bool epoch_probed;      /* a step of the epoch under way has stood for it */
    float rate;             /* of the step under way */
    double *seconds_before; /* by node, if the step under way is being profiled */
    bool profiling;
};

Observer *observer_new(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    MemoryPool *pool = &network->pool;
    Observer *observer = POOL_NEW(pool, Observer);
    observer->trainer = trainer;
    observer->seconds_before = pool_alloc(pool, trainer->program->graph.node_count, sizeof(double));

    LogChannel epochs = {
        .due.layers = pool_alloc(pool, network->model.layer_count, sizeof(Topics)),
        .clips = &trainer->state.clips[0],
    };
    POOL_PUSH(pool, observer->channels, observer->channel_count, epochs);
    for (size_t i = 0; i < trainer->collections.count; i++) {
        const Collection *collection = &trainer->collections.items[i];
        observer->topics |= collection->selection.topics;
        if (!collection->spec->in_batches)
            continue;
        LogChannel batches = {
            .collection = collection,
            .due = collection->selection,
            .clips = &trainer->state.clips[i + 1],
        };
        POOL_PUSH(pool, observer->channels, observer->channel_count, batches);
    }
    if (!probe_prepare(&observer->probe, network, trainer->collections, trainer->request, error))
        return NULL;
    return observer;
}

static void restart_queue(const Observer *observer, LogChannel *channel)
{
    channel->queue.began = clock_seconds();
    channel->queue.waited = dataset_stats(observer->trainer->train).seconds_waited;
    channel->queue.fullness = 0;
    channel->queue.steps = 0;
}

bool observer_begin(Observer *observer, Error *error)
{
    Trainer *trainer = observer->trainer;
    plan_profile(trainer->program->plan, trainer->profiling);
    observer->channels[0].events = trainer->run_writer.train;
    for (size_t i = 0; i < observer->channel_count; i++) {
        LogChannel *channel = &observer->channels[i];
        restart_queue(observer, channel);
        if (!channel->collection || channel->collection->selection.topics == TOPIC(PROFILE))
            continue;
        channel->events = run_writer_open_events(&trainer->run_writer, channel->collection->name,
                                                 trainer->state.iteration + 1, error);
        if (!channel->events)
            return false;
    }
    return true;
}

/* Sets what is due in a channel at that step of its own. */
static void choose_due(const Observer *observer, LogChannel *channel, size_t step)
{
    const Collections *collections = &observer->trainer->collections;
    size_t layer_count = observer->trainer->network.model.layer_count;
    LogSelection *due = &channel->due;
    due->topics = 0;
    if (channel->collection) {
        if (collection_is_due(channel->collection, step))
            due->topics = channel->collection->selection.topics;
        return;
    }
    memset(due->layers, 0, layer_count * sizeof *due->layers);
    for (size_t c = 0; c < collections->count; c++) {
        const Collection *collection = &collections->items[c];
        if (collection->spec->in_batches || !collection_is_due(collection, step))
            continue;
        due->topics |= collection->selection.topics;
        for (size_t i = 0; i < layer_count; i++)
            due->layers[i] |= collection->selection.layers[i];
    }
}

static LogPoint point_of(const LogChannel *channel, size_t step)
{
    return (LogPoint){
        .events = channel->events,
        .step = (int64_t)step,
        .unit = channel->collection ? "batch" : "epoch",
    };
}

/* An epoch is represented by its last full batch, or by the one after if it resumed there. */
static bool stands_for_epoch(const Observer *observer, const Step *step)
{
    const Trainer *trainer = observer->trainer;
    size_t left = dataset_count(trainer->train) - trainer->state.position - step->total_rows;
    return !observer->epoch_probed && left < (size_t)trainer->spec.fit.batch_size;
}

static void start_profile(Observer *observer)
{
    const Program *program = observer->trainer->program;
    for (size_t n = 0; n < program->graph.node_count; n++)
        observer->seconds_before[n] = profile_seconds(program, n);
    observer->profiling = true;
    plan_profile(program->plan, true);
}

void observer_before_step(Observer *observer, const Step *step, float rate)
{
    observer->rate = rate;
    if (!observer->topics)
        return;
    bool probed = false;
    for (size_t i = 0; i < observer->channel_count; i++) {
        LogChannel *channel = &observer->channels[i];
        size_t number = step->iteration + 1;
        if (!channel->collection) {
            if (!stands_for_epoch(observer, step))
                continue;
            observer->epoch_probed = true;
            number = observer->trainer->state.epoch;
        }
        choose_due(observer, channel, number);
        if (!channel->due.topics)
            continue;
        if (!probed && channel->due.topics & (TOPICS_OF_OUTPUTS | TOPICS_OF_GRADIENTS)) {
            probe_run(&observer->probe, step);
            probed = true;
        }
        if (!ranks_lead(observer->trainer)) /* it is here only for its part in the probe */
            continue;
        probe_log_step(&observer->probe, &channel->due, &step->batch, point_of(channel, number));
        if (channel->due.topics & TOPIC(PROFILE))
            start_profile(observer);
    }
}

/* Whatever its cadence, a profile goes to the folder that has the graph. */
static void log_profile(Observer *observer)
{
    const Trainer *trainer = observer->trainer;
    const Program *program = trainer->program;
    MemoryPool pool = {0};
    NodeCost *costs = NULL;
    size_t count = 0;
    for (size_t n = 0; n < program->graph.node_count; n++) {
        const Layer *layer = program->graph.nodes[n]->layer;
        if (!layer)
            continue;
        NodeCost cost = {
            .node = layer->name,
            .seconds = profile_seconds(program, n) - observer->seconds_before[n],
            .bytes = profile_bytes(program, n),
        };
        POOL_PUSH(&pool, costs, count, cost);
    }
    events_profile(
        trainer->run_writer.train, short_printf("step_%zu", trainer->state.iteration).text,
        (int64_t)trainer->state.epoch, model_diagram(&pool, program->model), costs, count);
    pool_free(&pool);
    observer->profiling = false;
    plan_profile(program->plan, trainer->profiling);
}

static void log_classification(const Classification *all, Topics due, const char *suffix,
                               LogPoint point)
{
    MemoryPool pool = {0};
    if (due & TOPIC(CONFUSION_MATRIX))
        events_picture(point.events, pool_printf(&pool, "confusion_matrix%s", suffix), point.step,
                       confusion_picture(&pool, all));
    if (due & TOPIC(WORST_MISTAKES)) {
        events_picture(point.events, pool_printf(&pool, "worst_mistakes%s", suffix), point.step,
                       mistakes_picture(&pool, all));
        events_mistake_files(point.events, pool_printf(&pool, "worst_mistakes_files%s", suffix),
                             point.step, all);
    }
    if (due & TOPIC(PR_CURVES))
        events_pr_curves(point.events, pool_printf(&pool, "pr_curves%s", suffix), point.step, all);
    pool_free(&pool);
}

/* A pass of its own: to fetch from the validation program could change its fusions, and with them
 * the results that callbacks follow. */
static bool log_classes(const Trainer *trainer, Topics due, LogPoint point, Error *error)
{
    const Network *network = &trainer->network;
    Dataset *data = trainer->validation ? trainer->validation : trainer->train;
    if (trainer->validation && point.events == trainer->run_writer.train)
        point.events = trainer->run_writer.validation;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!classify_applies(network, i))
            continue;
        Classification *all = classify_dataset(network, i, data, SIZE_MAX, error);
        if (!all)
            return false;
        const char *suffix = "";
        if (classify_outputs(network) > 1)
            suffix = pool_printf(&all->pool, "/%s", network->model.outputs[i]->name);
        log_classification(all, due, suffix, point);
        classification_free(all);
    }
    return true;
}

static void log_queue(const Observer *observer, LogChannel *channel, LogPoint point)
{
    double waited = dataset_stats(observer->trainer->train).seconds_waited - channel->queue.waited;
    events_scalar(point.events, "queue/fraction_full", point.step,
                  channel->queue.fullness / (double)channel->queue.steps);
    events_scalar(point.events, "queue/fraction_waiting", point.step,
                  waited / (clock_seconds() - channel->queue.began));
    restart_queue(observer, channel);
}

/* The topics that are logged in the same way after a step and after an epoch. */
static bool log_due(const Observer *observer, LogChannel *channel, LogPoint point, Error *error)
{
    Topics due = channel->due.topics;
    if (due & TOPIC(CLIPPED)) {
        probe_log_scalar(point, "clipped",
                         (double)channel->clips->clipped / (double)channel->clips->steps);
        *channel->clips = (ClipCount){0};
    }
    if (due & TOPIC(QUEUE))
        log_queue(observer, channel, point);
    probe_log_weights(&observer->probe, &channel->due, point);
    if (due & TOPICS_OF_CLASSES)
        return log_classes(observer->trainer, due, point, error);
    return true;
}

static void count_step(Observer *observer)
{
    const Trainer *trainer = observer->trainer;
    bool clipped = observer->topics & TOPIC(CLIPPED) && program_clipped(trainer->program);
    double full = observer->topics & TOPIC(QUEUE) ? dataset_stats(trainer->train).fraction_full : 0;
    for (size_t i = 0; i < observer->channel_count; i++) {
        LogChannel *channel = &observer->channels[i];
        channel->clips->steps++;
        channel->clips->clipped += clipped;
        channel->queue.steps++;
        channel->queue.fullness += full;
    }
}

static bool log_step(const Observer *observer, LogChannel *channel, Error *error)
{
    const TrainState *state = &observer->trainer->state;
    const Objective *objective = state->tally.objective;
    LogPoint point = point_of(channel, state->iteration);
    MemoryPool pool = {0};
    const char **names = result_names_in_tags(&pool, objective);
    for (size_t i = 0; i < objective_results(objective); i++)
        if (channel->due.results[i])
            probe_log_scalar(point, names[i], tally_result(&state->tally, i));
    pool_free(&pool);
    if (channel->due.topics & TOPIC(LEARNING_RATE))
        probe_log_scalar(point, "learning_rate", observer->rate);
    if (!log_due(observer, channel, point, error))
        return false;
    return events_flush(channel->events, error);
}

bool observer_after_step(Observer *observer, Error *error)
{
    if (!ranks_lead(observer->trainer))
        return true;
    count_step(observer);
    if (observer->profiling)
        log_profile(observer);
    for (size_t i = 1; i < observer->channel_count; i++) {
        LogChannel *channel = &observer->channels[i];
        if (!channel->due.topics || !channel->events)
            continue;
        if (!log_step(observer, channel, error))
            return false;
    }
    return true;
}

bool observer_after_epoch(Observer *observer, Error *error)
{
    observer->epoch_probed = false;
    if (!ranks_lead(observer->trainer))
        return true;
    LogChannel *channel = &observer->channels[0];
    return log_due(observer, channel, point_of(channel, observer->trainer->state.epoch), error);
}

bool observer_after_callbacks(const Observer *observer, Error *error)
{
    const Trainer *trainer = observer->trainer;
    const RunWriter *writer = &trainer->run_writer;
    size_t epoch = trainer->state.epoch, epochs = (size_t)trainer->spec.fit.epochs;
    bool due = trainer->state.stopped || image_summaries_due(epoch + 1, epochs);
    if (!due || !ranks_lead(trainer))
        return true;
    Dataset *data = trainer->validation ? trainer->validation : trainer->train;
    Events *events = trainer->validation ? writer->validation : writer->train;
    return image_summaries_log(&trainer->network, data, events, (int64_t)epoch, error);
}
