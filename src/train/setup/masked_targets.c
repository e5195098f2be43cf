#include "train/setup/masked_targets.h"

#include "train/setup/sample_pass.h"

typedef struct StepVisit {
    const Program *program; /* fetches the mask */
    size_t column;          /* of the targets */
    size_t width;           /* of one step's */
    float *step;            /* room for that */
    TargetVisitor *visit;
    void *context;
} StepVisit;

static void visit_steps(void *context, const Batch *batch, size_t sample)
{
    const StepVisit *steps = context;
    const Value *mask = steps->program->fetched[0];
    for (size_t step = 0; step < shape_size(mask->shape); step++) {
        if (value_sample(mask, sample)[step] == 0)
            continue;
        for (size_t i = 0; i < steps->width; i++)
            steps->step[i] = batch_element(batch, steps->column, sample, step * steps->width + i);
        steps->visit(steps->context, steps->step, steps->width);
    }
}

bool visit_masked_targets(const Network *network, Dataset *data, size_t output,
                          TargetVisitor *visit, void *context, Error *error)
{
    const Model *model = &network->model;
    size_t column = model->input_count + output;
    const Port *port = &network->objective.ports[column];
    size_t width = port->kind == PORT_INDICES ? 1 : shape_last(port->shape);
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = network_chunk(network, dataset_count(data)),
        .fetches = {&model->outputs[output], 1},
        .fetches_masks = true,
    };
    MemoryPool pool = {0};
    StepVisit steps = {
        .program = program_new(&pool, model, NULL, &network->engine, request, error),
        .column = column,
        .width = width,
        .step = pool_alloc(&pool, width, sizeof(float)),
        .visit = visit,
        .context = context,
    };
    bool ok = steps.program && visit_results(steps.program, data, visit_steps, &steps, error);
    pool_free(&pool);
    return ok;
}
