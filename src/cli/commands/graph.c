/* cnet graph */
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "base/os/console.h"
#include "cli/listing.h"
#include "cli/locate.h"
#include "report/graphs/describe.h"
#include "report/graphs/graphviz.h"
#include "train/optimizers/optimizer.h"
#include "train/setup/shards.h"

typedef struct GraphArguments {
    Texts set;
    bool dot, svg, png, ops, inference, expand;
    long depth;
    const char *output;
} GraphArguments;

static const Option options[] = {
    {OPTION("dot", GraphArguments, dot, FLAG), .help = "write Graphviz's DOT in place of a table"},
    {OPTION("svg", GraphArguments, svg, FLAG), .help = "draw it as SVG, with Graphviz"},
    {OPTION("png", GraphArguments, png, FLAG), .help = "draw it as PNG, with Graphviz"},
    {OPTION("ops", GraphArguments, ops, FLAG),
     .help = "show the forward, backward and update ops of a training step"},
    {OPTION("inference", GraphArguments, inference, FLAG),
     .help = "with --ops, show those of a prediction instead"},
    {OPTION("expand", GraphArguments, expand, FLAG),
     .help = "draw every layer, rather than one box for a block"},
    {OPTION("depth", GraphArguments, depth, COUNT), "N",
     .help = "open only the outer N levels of blocks and repeats"},
    {OPTION("output", GraphArguments, output, TEXT), "FILE", .letter = 'o',
     .help = "write to a file, in the format that its ending names"},
    {OPTION("set", GraphArguments, set, TEXTS), "KEY=VALUE",
     .help = "change one value of the spec; may be repeated"},
    {0},
};

typedef enum GraphFormat { FORMAT_TABLE, FORMAT_DOT, FORMAT_SVG, FORMAT_PNG } GraphFormat;

static const char *const format_names[] = {
    [FORMAT_TABLE] = "table",
    [FORMAT_DOT] = "dot",
    [FORMAT_SVG] = "svg",
    [FORMAT_PNG] = "png",
};

static GraphFormat format_by_ending(const char *path)
{
    const char *dot = path ? strrchr(path_name(path), '.') : NULL;
    for (GraphFormat format = FORMAT_DOT; dot && format <= FORMAT_PNG; format++)
        if (strcasecmp(dot + 1, format_names[format]) == 0)
            return format;
    return dot && strcasecmp(dot, ".gv") == 0 ? FORMAT_DOT : FORMAT_TABLE;
}

/* Endings that promise what none of the formats is. */
static bool names_other_picture(const char *path)
{
    static const char *const endings[] = {".pdf", ".eps",  ".jpg", ".jpeg",
                                          ".gif", ".webp", ".html"};
    const char *dot = path ? strrchr(path_name(path), '.') : NULL;
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcasecmp(dot, endings[i]) == 0)
            return true;
    return false;
}

static bool choose_format(const Invocation *call, const GraphArguments *given, GraphFormat *format,
                          Error *error)
{
    GraphFormat implied = format_by_ending(given->output);
    if (given->png)
        *format = FORMAT_PNG;
    else if (given->svg)
        *format = FORMAT_SVG;
    else if (given->dot)
        *format = FORMAT_DOT;
    else
        *format = implied;
    if (given->dot + given->svg + given->png > 1)
        return fail(error, STATUS_USAGE, "give only one of --dot, --svg and --png");
    if (names_other_picture(given->output))
        return fail(error, STATUS_USAGE,
                    "%s: cnet does not draw that format; end the name in .svg or .png, or in .dot "
                    "for dot(1) to convert",
                    given->output);
    if (implied != FORMAT_TABLE && implied != *format)
        return fail(error, STATUS_USAGE, "%s: is no name for what --%s writes; change one of them",
                    given->output, format_names[*format]);
    if (*format == FORMAT_PNG && !given->output && (call->json || isatty(STDOUT_FILENO)))
        return fail(error, STATUS_USAGE, "a PNG is not text; name a file for it with -o");
    return true;
}

static const Program *compile(Trainer *trainer, bool inference)
{
    const Spec *spec = &trainer->spec;
    Network *network = &trainer->network;
    const Model *model = &network->model;
    ProgramRequest request = {.mode = inference ? MODE_PREDICT : MODE_TRAIN,
                              .batch_size = (size_t)spec->fit.batch_size};
    if (inference) {
        request.fetches = (Layers){model->outputs, model->output_count};
    } else {
        request.clipping = optimizer_clipping(&spec->optimizer);
        request.averaging = optimizer_averaging(&spec->optimizer);
    }
    return program_compile(&network->pool, model, &network->objective, &network->engine, request);
}

/* As DOT, or as a table. */
static void describe(Invocation *call, const GraphArguments *given, bool dot, Trainer *trainer,
                     Text *text)
{
    const Spec *spec = &trainer->spec;
    Network *network = &trainer->network;
    json_object_set_new(call->result, "name", json_text(spec->name));
    /* Listing also fills the JSON result, so it is done even if the table is not wanted. */
    Text unwanted = {0};
    Text *table = dot ? &unwanted : text;
    size_t width = given->output ? 0 : console_width(stdout);
    if (given->ops) {
        const Program *program = compile(trainer, given->inference);
        listing_add_ops(call->pool, program, width, table, call->result);
        if (dot)
            graph_write_dot(&program->graph, spec->name, text);
    } else {
        listing_add_layers(call->pool, &network->model, width, table, call->result);
        size_t depth = given->expand ? SIZE_MAX : 0;
        if (given->depth >= 0)
            depth = (size_t)given->depth;
        if (dot)
            model_write_dot(&network->model, spec->name, depth, text);
    }
    text_free(&unwanted);
}

static bool deliver(Invocation *call, const char *output, GraphFormat format, Bytes content,
                    Error *error)
{
    bool is_picture = format == FORMAT_SVG || format == FORMAT_PNG;
    if (is_picture && !graphviz_draw(call->pool, content, format_names[format], &content, error))
        return false;
    if (output)
        return file_replace(output, content, ATOMIC_USER_PATH, error);
    if (!call->json && format == FORMAT_TABLE)
        console_print(stdout, content.data);
    else if (!call->json)
        fwrite(content.data, 1, content.size, stdout); /* main checks the stream */
    else if (format != FORMAT_TABLE)
        json_object_set_new(call->result, format_names[format], json_text(content.data));
    return true;
}

static bool build(Invocation *call, const GraphArguments *given, Trainer *trainer, Error *error)
{
    Overrides overrides = NO_OVERRIDES;
    overrides.assignments = given->set.items;
    overrides.assignment_count = given->set.count;
    if (!locate_spec(call, overrides, &trainer->network.pool, &trainer->spec, error))
        return false;
    if (!trainer_build(trainer, call->threads, 0, error))
        return false;
    if (!given->ops || given->inference)
        return true;
    return shards_fit_step(trainer, error);
}

static bool graph(Invocation *call, const void *parsed, Error *error)
{
    const GraphArguments *given = parsed;
    if (given->inference && !given->ops)
        return fail(error, STATUS_USAGE, "--inference goes with --ops");
    GraphFormat format;
    if (!choose_format(call, given, &format, error))
        return false;
    if (given->output && !locate_check_output("graph", "-o", given->output, "model.svg", error))
        return false;

    Trainer trainer = {0};
    bool ok = build(call, given, &trainer, error);
    if (ok) {
        Text text = {0};
        describe(call, given, format != FORMAT_TABLE, &trainer, &text);
        ok = deliver(call, given->output, format, (Bytes){text_get(&text), text.length}, error);
        text_free(&text);
    }
    trainer_close(&trainer);
    return ok;
}

const Command graph_command = {
    .name = "graph",
    .operand = "[SPEC|MODEL]",
    .summary = "show a model's layers, or the ops that they compile to",
    .details = "It reads no data. "
               "MODEL is a checkpoint, a run or a log directory; by default, logs/fit.",
    .options = options,
    .size = sizeof(GraphArguments),
    .computes = true,
    .run = graph,
};
