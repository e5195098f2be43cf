/* cnet graph */
#include <stdio.h>

#include "cli/listing.h"
#include "cli/locate.h"
#include "model/describe.h"
#include "train/optimizer.h"

typedef struct Arguments {
    Texts set;
    bool dot, ops;
    const char *output;
} Arguments;

static const Option options[] = {
    {OPTION("dot", Arguments, dot, FLAG), .help = "write Graphviz's DOT in place of a table"},
    {OPTION("ops", Arguments, ops, FLAG),
     .help = "show the forward, backward and update ops of a training step"},
    {OPTION("output", Arguments, output, TEXT), "FILE", .letter = 'o', .help = "write to a file"},
    {OPTION("set", Arguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value of the spec; may be repeated"},
    {0},
};

static void describe(Invocation *call, const Arguments *given, Network *network, Text *text)
{
    const Spec *spec = &network->spec;
    json_object_set_new(call->result, "name", json_text(spec->name));
    Text unwanted = {0}, *table = given->dot ? &unwanted : text;
    if (given->ops) {
        Request request = {MODE_TRAIN, (size_t)spec->fit.batch_size,
                           .clipping = optimizer_clipping(&spec->optimizer)};
        const Program *program = program_compile(&network->pool, &network->model,
                                                 &network->objective, &network->engine, request);
        list_ops(call->pool, program, table, call->result);
        if (given->dot)
            graph_write_dot(&program->graph, spec->name, text);
    } else {
        list_layers(call->pool, &network->model, table, call->result);
        if (given->dot)
            model_write_dot(&network->model, spec->name, text);
    }
    if (given->dot && !given->output)
        json_object_set_new(call->result, "dot", json_text(text_get(text)));
    text_free(&unwanted);
}

static bool graph(Invocation *call, const void *parsed, Error *error)
{
    const Arguments *given = parsed;
    Overrides overrides = {given->set.items, given->set.count, .epochs = -1, .seed = -1};
    Network network = {0};
    Text text = {0};
    bool ok = locate_untrained(call, overrides, &network, error);
    if (ok)
        describe(call, given, &network, &text);
    if (ok && given->output)
        ok = file_write(given->output, (Bytes){text.bytes, text.length}, error);
    else if (ok && !call->json)
        fputs(text_get(&text), stdout);
    text_free(&text);
    network_close(&network);
    return ok;
}

const Command graph_command = {
    .name = "graph",
    .operand = "[SPEC|MODEL]",
    .summary = "show a model's layers, or the ops that they compile to",
    .details = "It reads no data. "
               "MODEL is a checkpoint, a run or a log directory; by default, logs/fit.",
    .options = options,
    .size = sizeof(Arguments),
    .computes = true,
    .run = graph,
};
