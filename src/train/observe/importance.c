#include "train/observe/importance.h"

#include <stdlib.h>

#include "base/random.h"
#include "train/observe/source_columns.h"

enum {
    MAX_COLUMNS = 256, /* more are pixels or the like, of which no single one matters */
    MIN_ROWS = 100,    /* unless there are no more */
    MAX_ROWS = 2000,
    MAX_HELD_BYTES = 8 << 20,
    MAX_REPEATS = 5,
};

typedef struct ShuffledColumn {
    size_t input;
    ColumnSpan source;
    double mean, std; /* of the rise in the error, over the repeats */
} ShuffledColumn;

struct Importance {
    MemoryPool *pool;
    const Network *network;
    size_t target; /* its place among a batch's columns */
    ShuffledColumn *columns;
    size_t column_count;
    size_t rows, capacity, repeats;
    Column *held;    /* as in a batch; of the targets, only that one has data */
    uint32_t *index; /* 0, 1, 2 and so on */
    Random random;
};

static size_t row_bytes(const Network *network, size_t output)
{
    const Port *ports = network->objective.ports;
    size_t elements = shape_size(ports[network->model.input_count + output].shape);
    for (size_t i = 0; i < network->model.input_count; i++)
        elements = size_add(elements, shape_size(ports[i].shape));
    return size_mul(elements, sizeof(float));
}

static size_t most_rows(const Network *network, size_t output, size_t samples)
{
    return size_min(size_min(samples, MAX_ROWS), MAX_HELD_BYTES / row_bytes(network, output));
}

size_t importance_bytes(const Network *network, size_t output, size_t samples)
{
    for (size_t i = 0; i < network->model.input_count; i++)
        if (network->objective.ports[i].shape.rank <= 1)
            return most_rows(network, output, samples) * row_bytes(network, output);
    return 0;
}

static void find_columns(Importance *importance)
{
    const Network *network = importance->network;
    for (size_t input = 0; input < network->model.input_count; input++) {
        const Port *port = &network->objective.ports[input];
        SourceColumns source = source_columns(importance->pool, network->decoding, port);
        for (size_t i = 0; source.count <= MAX_COLUMNS && i < source.count; i++) {
            ShuffledColumn column = {.input = input, .source = source.items[i]};
            if (network->model.input_count > 1)
                column.source.name =
                    pool_printf(importance->pool, "%s/%s", port->name, column.source.name);
            POOL_PUSH(importance->pool, importance->columns, importance->column_count, column);
        }
    }
}

Importance *importance_new(MemoryPool *pool, const Network *network, size_t output, size_t samples,
                           size_t runs)
{
    Importance *importance = POOL_NEW(pool, Importance);
    importance->pool = pool;
    importance->network = network;
    importance->target = network->model.input_count + output;
    find_columns(importance);
    if (!importance->column_count)
        return NULL;
    size_t runs_a_column = runs / importance->column_count;
    size_t rows = size_min(most_rows(network, output, samples), runs_a_column);
    if (!rows || rows < size_min(samples, MIN_ROWS))
        return NULL;
    importance->capacity = rows;
    importance->repeats = size_min(runs_a_column / rows, MAX_REPEATS);
    importance->held = pool_alloc(pool, network->objective.port_count, sizeof(Column));
    importance->index = pool_alloc(pool, rows, sizeof(uint32_t));
    for (size_t i = 0; i < rows; i++)
        importance->index[i] = (uint32_t)i;
    importance->random = (Random){.key = random_key(0, "importance")};
    return importance;
}

static char *held_element(const Column *column, size_t row, size_t element)
{
    return (char *)column->data + (row * column->size + element) * dtype_size(column->dtype);
}

static void hold(Importance *importance, PassedSample sample, size_t index)
{
    Column *held = &importance->held[index];
    const Column *given = &sample.batch->columns[index];
    size_t bytes = given->size * dtype_size(given->dtype);
    if (!held->data) {
        *held = (Column){.data = pool_alloc(importance->pool, importance->capacity, bytes),
                         .dtype = given->dtype,
                         .size = given->size};
    }
    memcpy(held_element(held, importance->rows, 0), batch_sample(sample.batch, index, sample.index),
           bytes);
}

void importance_offer(Importance *importance, PassedSample sample)
{
    size_t wanted = importance->capacity - importance->rows;
    if (!random_selects(&importance->random, wanted, sample.remaining))
        return;
    for (size_t i = 0; i < importance->network->model.input_count; i++)
        hold(importance, sample, i);
    hold(importance, sample, importance->target);
    importance->rows++;
}

/* The RMSE or the log loss of the samples as they are held now. */
static double held_error(const Importance *importance, OutputReader *reader)
{
    size_t batch_size = reader->program->graph.batch_size;
    double sum = 0, count = 0;
    for (size_t first = 0; first < importance->rows; first += batch_size) {
        Batch batch = {
            .rows = size_min(batch_size, importance->rows - first),
            .columns = importance->held,
            .index = &importance->index[first],
        };
        output_reader_run(reader, &batch);
        for (size_t i = 0; i < batch.rows; i++) {
            if (output_reader_read(reader, &batch, i)) {
                sum += output_reader_error(reader);
                count++;
            }
        }
    }
    return reader->kind == OUTPUT_VALUES ? sqrt(sum / count) : sum / count;
}

/* One step of a Fisher-Yates shuffle, which a second call undoes. */
static void swap_cells(const Importance *importance, const ShuffledColumn *column, uint64_t key,
                       size_t row)
{
    const Column *held = &importance->held[column->input];
    char *a = held_element(held, row, column->source.first);
    char *b = held_element(held, random_at(key, row) % (row + 1), column->source.first);
    for (size_t i = 0; i < column->source.count * dtype_size(held->dtype); i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static double shuffled_error(const Importance *importance, OutputReader *reader,
                             const ShuffledColumn *column, uint64_t key)
{
    for (size_t row = 0; row < importance->rows; row++)
        swap_cells(importance, column, key, row);
    double error = held_error(importance, reader);
    for (size_t row = importance->rows; row-- > 0;)
        swap_cells(importance, column, key, row);
    return error;
}

static void measure_column(const Importance *importance, OutputReader *reader,
                           ShuffledColumn *column, double intact)
{
    size_t repeats = importance->repeats;
    double rises[MAX_REPEATS], variance = 0;
    for (size_t i = 0; i < repeats; i++) {
        uint64_t key = random_at(random_key(0, "permutation"), i);
        rises[i] = shuffled_error(importance, reader, column, key) - intact;
        column->mean += rises[i] / (double)repeats;
    }
    for (size_t i = 0; i < repeats; i++)
        variance += (rises[i] - column->mean) * (rises[i] - column->mean) / (double)repeats;
    column->std = repeats > 1 ? sqrt(variance) : NAN;
}

/* Equals stay in the order of the inputs. */
static int greatest_first(const void *first, const void *second)
{
    const ShuffledColumn *a = first, *b = second;
    double left = fmax(a->mean, -INFINITY), right = fmax(b->mean, -INFINITY); /* NaN goes last */
    if (left != right)
        return left > right ? -1 : 1;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    return (a->source.first > b->source.first) - (a->source.first < b->source.first);
}

void importance_measure(Importance *importance, OutputReader *reader, Assessment *assessment)
{
    if (importance->rows < 2)
        return;
    double intact = held_error(importance, reader);
    for (size_t i = 0; i < importance->column_count; i++)
        measure_column(importance, reader, &importance->columns[i], intact);
    qsort(importance->columns, importance->column_count, sizeof(ShuffledColumn), greatest_first);

    assessment->importance_score = reader->kind == OUTPUT_VALUES ? "rmse" : "log_loss";
    assessment->importance_samples = importance->rows;
    assessment->importance = SHEET_NEW(&assessment->pool, "column", "importance", "std");
    for (size_t i = 0; i < importance->column_count; i++) {
        sheet_add_text(&assessment->importance, importance->columns[i].source.name);
        sheet_add_number(&assessment->importance, importance->columns[i].mean);
        sheet_add_number(&assessment->importance, importance->columns[i].std);
    }
}
