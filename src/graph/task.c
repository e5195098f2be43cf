#include "graph/task.h"

#include <assert.h>

/* The elements before this task's part of a value: other shards' copies, and earlier samples. */
static size_t task_offset(const Task *task, const Value *value)
{
    size_t offset = task->shard * value->pitch;
    if (value->storage == STORAGE_BATCH && !value->tiled)
        offset += task->samples.first * value->layout.size;
    return offset;
}

static Matrix operand_part(const Task *task, const Operand *operand, const Value *value, bool flat)
{
    if (!value)
        return (Matrix){0};
    assert(value->dtype == DTYPE_F32);
    const Layout *layout = &value->layout;
    float *data = value->data + task_offset(task, value);
    if (operand->partition == PARTITION_STORAGE) {
        Span own = task_storage(task, layout);
        return matrix_dense(data + own.first, 1, own.count);
    }

    Matrix part = {.data = data,
                   .rows = flat ? 1 : layout->rows,
                   .columns = flat ? layout->rows * layout->columns : layout->columns,
                   .stride = flat ? layout->size : layout->stride};
    if (value->storage == STORAGE_BATCH)
        part.rows *= task->samples.count;
    if (operand->partition == PARTITION_COLUMNS || operand->partition == PARTITION_FLAT) {
        /* Cut in any other way, it would not be the part that the scheduler was told of. */
        assert(flat == (operand->partition == PARTITION_FLAT));
        Span own = task_columns(task, part.columns);
        part.data += own.first;
        part.columns = own.count;
    }
    return part;
}

Matrix task_in(const Task *task, size_t index)
{
    return operand_part(task, op_input(task->node->op, index), task->node->in[index], false);
}

Matrix task_out(const Task *task, size_t index)
{
    return operand_part(task, &task->node->op->outputs[index], task->node->out[index], false);
}

Matrix task_flat_in(const Task *task, size_t index)
{
    return operand_part(task, op_input(task->node->op, index), task->node->in[index], true);
}

Matrix task_flat_out(const Task *task, size_t index)
{
    return operand_part(task, &task->node->op->outputs[index], task->node->out[index], true);
}

uint32_t *task_indices(const Task *task, const Value *value, size_t sample)
{
    assert(value->dtype == DTYPE_U32);
    return value->indices + task_offset(task, value) + sample * value->layout.size;
}

double value_total(const Value *value, size_t element, size_t shards)
{
    size_t copies = value->storage == STORAGE_SHARDS ? shards : 1;
    double total = 0;
    for (size_t shard = 0; shard < copies; shard++)
        total += value_copy(value, shard)[element];
    return total;
}

void task_sum_shards(const Task *task, Matrix out, const Value *parts, size_t offset)
{
    Matrix first = out, next = out;
    first.data = value_copy(parts, 0) + offset;
    if (task->shards == 1)
        task->kernels->rescale(out, first, 1, 0);
    for (size_t shard = 1; shard < task->shards; shard++) {
        next.data = value_copy(parts, shard) + offset;
        task->kernels->add(out, shard == 1 ? first : out, next);
    }
}
