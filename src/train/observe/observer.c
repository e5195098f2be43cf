#include "train/observe/observer.h"

#include "base/machine.h"
#include "report/classification/report.h"
#include "report/graphs/describe.h"
#include "report/summaries.h"
#include "train/observe/classify.h"
#include "train/observe/probe.h"
#include "train/observe/profile.h"
#include "train/ranks.h"

/* A folder of events. Each collection that is counted in batches has one. Those counted in epochs
 * share the first, where what several of them want at once is logged once. */
typedef struct Channel {
    const Collection *collection; /* null for the first */
    Events *events;               /* null if all that it logs is profiles */
    Selection due;
    Window *window;
    struct {
        double began, waited; /* the clock and the dataset's count when the queue was last logged */
        double fullness;      /* summed over the steps since */
        size_t steps;
    } queue;
} Channel;

struct Observer {
    Trainer *trainer;
    Probe probe;
    Topics topics; /* of all collections */
    Channel *channels;
    size_t channel_count;
    bool epoch_probed;
    float rate;
    double *marks; /* by node: its time before the step under way, if that is being profiled */
    bool profiling;
};

Observer *observer_new(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    MemoryPool *pool = &network->pool;
    Observer *observer = POOL_NEW(pool, Observer);
    observer->trainer = trainer;
    observer->marks = pool_alloc(pool, trainer->program->graph.node_count, sizeof(double));
    Selection merged = {.layers = pool_alloc(pool, network->model.layer_count, sizeof(Topics))};
    POOL_PUSH(pool, observer->channels, observer->channel_count,
              (Channel){.due = merged, .window = &trainer->state.windows[0]});
    for (size_t i = 0; i < network->collection_count; i++) {
        const Collection *collection = &network->collections[i];
        observer->topics |= collection->selection.topics;
        if (collection->spec->in_batches)
            POOL_PUSH(pool, observer->channels, observer->channel_count,
                      (Channel){collection, .due = collection->selection,
                                .window = &trainer->state.windows[i + 1]});
    }
    return probe_prepare(&observer->probe, network, trainer->request, error) ? observer : NULL;
}

static void restart_queue(const Observer *observer, Channel *channel)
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
        Channel *channel = &observer->channels[i];
        restart_queue(observer, channel);
        if (channel->collection && channel->collection->selection.topics != TOPIC(PROFILE) &&
            !(channel->events =
                  run_writer_open_events(&trainer->run_writer, channel->collection->name,
                                         trainer->state.iteration + 1, error)))
            return false;
    }
    return true;
}

/* Sets what is due in a channel at that step of its own. */
static void choose(const Observer *observer, Channel *channel, size_t step)
{
    const Network *network = &observer->trainer->network;
    Selection *due = &channel->due;
    due->topics = 0;
    if (channel->collection) {
        if (collection_is_due(channel->collection, step))
            due->topics = channel->collection->selection.topics;
        return;
    }
    memset(due->layers, 0, network->model.layer_count * sizeof *due->layers);
    for (size_t c = 0; c < network->collection_count; c++) {
        const Collection *collection = &network->collections[c];
        if (collection->spec->in_batches || !collection_is_due(collection, step))
            continue;
        due->topics |= collection->selection.topics;
        for (size_t i = 0; i < network->model.layer_count; i++)
            due->layers[i] |= collection->selection.layers[i];
    }
}

static Point point_of(const Channel *channel, size_t step)
{
    return (Point){channel->events, (int64_t)step, channel->collection ? "batch" : "epoch"};
}

/* An epoch is represented by its last full batch, or by the one after if it resumed there. */
static bool stands_for_epoch(const Observer *observer, const Step *step)
{
    const Trainer *trainer = observer->trainer;
    size_t left = dataset_count(trainer->train) - trainer->state.position - step->total_rows;
    return !observer->epoch_probed && left < (size_t)trainer->network.spec.fit.batch_size;
}

static void start_profile(Observer *observer)
{
    const Program *program = observer->trainer->program;
    for (size_t n = 0; n < program->graph.node_count; n++)
        observer->marks[n] = profile_seconds(program, n);
    observer->profiling = true;
    plan_profile(program->plan, true);
}

void observer_before_step(Observer *observer, const Step *step, float rate)
{
    bool probed = false;
    observer->rate = rate;
    for (size_t i = 0; observer->topics && i < observer->channel_count; i++) {
        Channel *channel = &observer->channels[i];
        if (!channel->collection && !stands_for_epoch(observer, step))
            continue;
        observer->epoch_probed |= !channel->collection;
        size_t number = channel->collection ? step->iteration + 1 : observer->trainer->state.epoch;
        choose(observer, channel, number);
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
        if (layer)
            POOL_PUSH(&pool, costs, count,
                      (NodeCost){layer->name, profile_seconds(program, n) - observer->marks[n],
                                 profile_bytes(program, n)});
    }
    events_profile(
        trainer->run_writer.train, short_printf("step_%zu", trainer->state.iteration).text,
        (int64_t)trainer->state.epoch, model_diagram(&pool, program->model), costs, count);
    pool_free(&pool);
    observer->profiling = false;
    plan_profile(program->plan, trainer->profiling);
}

static void log_classification(const Classification *all, Topics due, const char *suffix,
                               Point point)
{
    MemoryPool pool = {0};
    if (due & TOPIC(CONFUSION_MATRIX))
        events_picture(point.events, pool_printf(&pool, "confusion_matrix%s", suffix), point.step,
                       confusion_picture(&pool, all));
    if (due & TOPIC(WORST_MISTAKES))
        events_picture(point.events, pool_printf(&pool, "worst_mistakes%s", suffix), point.step,
                       mistakes_picture(&pool, all));
    if (due & TOPIC(PR_CURVES))
        events_pr_curves(point.events, pool_printf(&pool, "pr_curves%s", suffix), point.step, all);
    pool_free(&pool);
}

/* A pass of its own: to fetch from the validation program could change its fusions, and with them
 * the results that callbacks follow. */
static bool log_classes(const Trainer *trainer, Topics due, Point point, Error *error)
{
    const Network *network = &trainer->network;
    Dataset *data = trainer->validation ? trainer->validation : trainer->train;
    if (trainer->validation && point.events == trainer->run_writer.train)
        point.events = trainer->run_writer.validation;
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!classify_applies(network, i))
            continue;
        Classification *all = classify(network, i, data, SIZE_MAX, error);
        if (!all)
            return false;
        const char *name = network->model.outputs[i]->name;
        log_classification(
            all, due, classify_outputs(network) > 1 ? pool_printf(&all->pool, "/%s", name) : "",
            point);
        classification_free(all);
    }
    return true;
}

static void log_queue(const Observer *observer, Channel *channel, Point point)
{
    double waited = dataset_stats(observer->trainer->train).seconds_waited - channel->queue.waited;
    events_scalar(point.events, "queue/fraction_full", point.step,
                  channel->queue.fullness / (double)channel->queue.steps);
    events_scalar(point.events, "queue/fraction_waiting", point.step,
                  waited / (clock_seconds() - channel->queue.began));
    restart_queue(observer, channel);
}

/* What is logged alike after a step and after an epoch. */
static bool log_after(const Observer *observer, Channel *channel, Point point, Error *error)
{
    Topics due = channel->due.topics;
    if (due & TOPIC(CLIPPED)) {
        point_scalar(point, "clipped",
                     (double)channel->window->clipped / (double)channel->window->steps);
        *channel->window = (Window){0};
    }
    if (due & TOPIC(QUEUE))
        log_queue(observer, channel, point);
    probe_log_weights(&observer->probe, &channel->due, point);
    return !(due & TOPICS_OF_CLASSES) || log_classes(observer->trainer, due, point, error);
}

static void count_step(Observer *observer)
{
    const Trainer *trainer = observer->trainer;
    bool clipped = observer->topics & TOPIC(CLIPPED) && program_clipped(trainer->program);
    double full = observer->topics & TOPIC(QUEUE) ? dataset_stats(trainer->train).fraction_full : 0;
    for (size_t i = 0; i < observer->channel_count; i++) {
        Channel *channel = &observer->channels[i];
        channel->window->steps++;
        channel->window->clipped += clipped;
        channel->queue.steps++;
        channel->queue.fullness += full;
    }
}

bool observer_after_step(Observer *observer, Error *error)
{
    const TrainState *state = &observer->trainer->state;
    if (!ranks_lead(observer->trainer))
        return true;
    count_step(observer);
    if (observer->profiling)
        log_profile(observer);
    for (size_t i = 1; i < observer->channel_count; i++) {
        Channel *channel = &observer->channels[i];
        if (!channel->due.topics || !channel->events)
            continue;
        Point point = point_of(channel, state->iteration);
        for (size_t result = 0; result < objective_results(state->tally.objective); result++)
            if (channel->due.results[result])
                point_scalar(point, objective_result_name(state->tally.objective, result),
                             tally_result(&state->tally, result));
        if (channel->due.topics & TOPIC(LEARNING_RATE))
            point_scalar(point, "learning_rate", observer->rate);
        if (!log_after(observer, channel, point, error) || !events_flush(channel->events, error))
            return false;
    }
    return true;
}

bool observer_after_epoch(Observer *observer, Error *error)
{
    Channel *channel = &observer->channels[0];
    observer->epoch_probed = false;
    return !ranks_lead(observer->trainer) ||
           log_after(observer, channel, point_of(channel, observer->trainer->state.epoch), error);
}
