/* cnet check */
#include "base/os/console.h"
#include "cli/listing.h"
#include "cli/locate.h"
#include "cli/table.h"
#include "graph/work.h"
#include "train/trainer.h"

typedef struct CheckArguments {
    Texts set;
    const char *data_dir, *init_weights;
    bool skip_mismatch, strict;
} CheckArguments;

static const Option options[] = {
    {OPTION("set", CheckArguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value of the spec; may be repeated"},
    {DATA_DIR_OPTION(CheckArguments)},
    {OPTION("init-weights", CheckArguments, init_weights, TEXT), "FILE",
     .help = "the checkpoint or run that training would start from"},
    {SKIP_MISMATCH_OPTION(CheckArguments)},
    {OPTION("strict", CheckArguments, strict, FLAG), .help = "exit with 1 if there is any warning"},
    {0},
};

static bool prepare(Invocation *call, const CheckArguments *given, Trainer *trainer, Error *error)
{
    if (given->skip_mismatch && !given->init_weights)
        return fail(error, STATUS_USAGE, "--skip-mismatch goes with --init-weights");
    Overrides overrides = NO_OVERRIDES;
    overrides.assignments = given->set.items;
    overrides.assignment_count = given->set.count;
    overrides.data_dir = given->data_dir;
    if (!spec_load(&trainer->network.pool, call->operand, overrides, &trainer->spec, error))
        return false;
    InitialWeights initial = {
        .path = locate_weights(call->pool, given->init_weights),
        .only_matching = given->skip_mismatch,
    };
    return trainer_prepare(trainer, initial, call->threads, error);
}

/* Leaves *test null if the spec has no such split. Training does not load it, so it streams if it
 * does not fit beside the rest, and stays out of the budget. */
static bool open_test(Trainer *trainer, Dataset **test, Error *error)
{
    const Spec *spec = &trainer->spec;
    if (!data_has(&spec->data, SPLIT_TEST))
        return true;
    MemoryBudget budget = trainer->network.budget;
    DataRequest request = spec_data_request(spec, &trainer->network, true, trainer->notices);
    request.budget = &budget;
    DataSpec data = data_free_to_stream(spec->data);
    *test = data_open(&data, SPLIT_TEST, &request, error);
    return *test != NULL;
}

/* A stream decodes its images only when it comes to them. */
static bool read_through(const Network *network, Dataset *data, Error *error)
{
    if (!data)
        return true;
    DataPass pass = {.batch_size = network_chunk(network, dataset_count(data))};
    if (!dataset_begin(data, pass, error))
        return false;
    for (;;) {
        Batch batch;
        if (!dataset_next(data, &batch, error))
            return false;
        if (batch.rows == 0)
            return true;
    }
}

/* The figures below the layers: a row of the table and a member of the JSON for each. */
typedef struct Figures {
    Table table;
    json_t *json;
} Figures;

static void add_figure(Figures *figures, const char *group, const char *key, double value,
                       const char *label, ShortText shown)
{
    if (!json_object_get(figures->json, group))
        json_object_set_new(figures->json, group, json_object());
    json_object_set_new(json_object_get(figures->json, group), key,
                        json_integer((json_int_t)value));
    if (value == 0)
        return;
    table_add(&figures->table, "%s", label);
    table_add(&figures->table, "%s", shown.text);
}

static void add_samples(Figures *figures, const char *split, const Dataset *data)
{
    size_t count = data ? dataset_count(data) : 0;
    const char *how = data && dataset_stats(data).streams ? ", streamed" : "";
    add_figure(figures, "samples", split, (double)count,
               short_printf("%s samples%s", split, how).text, format_count(count));
}

static void add_flops(Figures *figures, const char *key, const char *label, double flops)
{
    add_figure(figures, "flops", key, flops, label, format_flops(flops));
}

static void add_memory(Figures *figures, const MemoryBudget *budget)
{
    for (MemoryUse use = 0; use < MEMORY_USE_COUNT; use++) {
        if (use == MEMORY_PREDICTIONS)
            continue;
        const MemoryUseInfo *info = memory_use_info(use);
        ShortText label = short_printf("%s for %s", use == 0 ? "memory" : " ", info->what);
        size_t bytes = budget->bytes[use];
        add_figure(figures, "memory", info->key, (double)bytes, label.text, format_bytes(bytes));
    }
    size_t total = budget_total(budget);
    add_figure(figures, "memory", "total", (double)total, "  in all", format_bytes(total));
}

static const double *flops_by_layer(MemoryPool *pool, const Model *model, const Graph *graph)
{
    double *flops = pool_alloc(pool, model->layer_count, sizeof *flops);
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        if (node->layer)
            flops[node->layer->index] += node->flops;
    }
    return flops;
}

static void report(Invocation *call, const Trainer *trainer, const Dataset *test)
{
    const Network *network = &trainer->network;
    const Model *model = &network->model;
    Engine plain = network->engine; /* fused ops would count for the wrong layers */
    plain.fuse = false;
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = 1,
        .fetches = {model->outputs, model->output_count},
    };
    const Program *predictor = program_compile(call->pool, model, NULL, &plain, request);
    const double *by_layer = flops_by_layer(call->pool, model, &predictor->graph);
    double forward = graph_flops(&predictor->graph);
    const Graph *graph = &trainer->program->graph;
    double step = graph_flops(graph);

    Text text = {0};
    json_object_set_new(call->result, "name", json_text(network->spec.name));
    listing_add_layers_with_flops(call->pool, model, by_layer, console_width(stdout), &text,
                                  call->result);
    Figures figures = {.table = {.pool = call->pool, .align = "lr", .importance = "99"},
                       .json = call->result};
    add_samples(&figures, "train", trainer->train);
    add_samples(&figures, "validation", trainer->validation);
    add_samples(&figures, "test", test);
    add_flops(&figures, "forward", "FLOPs to predict a sample", forward);
    add_flops(&figures, "step", "  to train on a batch", step);
    add_flops(&figures, "epoch", "  to train for an epoch",
              step * (double)dataset_count(trainer->train) / (double)graph->batch_size);
    add_memory(&figures, &network->budget);
    json_object_set_new(call->result, "warnings", json_integer(call->notices.warnings));
    text_add(&text, "\n");
    table_write(&figures.table, console_width(stdout), &text);
    if (!call->json)
        console_print(stdout, text_get(&text));
    text_free(&text);
}

static bool read_data_and_report(Invocation *call, const Trainer *trainer, Dataset *test,
                                 Error *error)
{
    if (!read_through(&trainer->network, trainer->train, error))
        return false;
    if (!read_through(&trainer->network, trainer->validation, error))
        return false;
    if (!read_through(&trainer->network, test, error))
        return false;
    report(call, trainer, test);
    return true;
}

static bool check(Invocation *call, const void *parsed, Error *error)
{
    const CheckArguments *given = parsed;
    Trainer trainer = {.notices = &call->notices};
    Dataset *test = NULL;
    bool ok = prepare(call, given, &trainer, error);
    if (ok)
        ok = open_test(&trainer, &test, error);
    if (ok)
        ok = read_data_and_report(call, &trainer, test, error);
    dataset_close(test);
    trainer_close(&trainer);
    if (!ok)
        return false;

    int warnings = call->notices.warnings;
    if (given->strict && warnings)
        return fail(error, STATUS_GATE, "--strict: there %s %d warning%s",
                    warnings == 1 ? "is" : "are", warnings, warnings == 1 ? "" : "s");
    return true;
}

const Command check_command = {
    .name = "check",
    .operand = "SPEC",
    .summary = "find mistakes in a spec and its data, and show what training would cost",
    .details = "It reads all the data and writes nothing. Only products count as FLOPs.",
    .options = options,
    .size = sizeof(CheckArguments),
    .computes = true,
    .run = check,
};
