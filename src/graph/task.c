#include "graph/task.h"

double value_total(const Value *value, size_t element, size_t shards)
{
    double total = 0;
    for (size_t shard = 0; shard < (value->storage == STORAGE_SHARDS ? shards : 1); shard++)
        total += value_copy(value, shard)[element];
    return total;
}

void task_sum_shards(const Task *task, Matrix out, const Value *parts, size_t offset)
{
    Matrix part = {parts->data + offset, out.rows, out.columns, out.stride};
    if (task->shards == 1)
        task->kernels->rescale(out, part, 1, 0);
    for (size_t shard = 1; shard < task->shards; shard++) {
        Matrix next = {value_copy(parts, shard) + offset, out.rows, out.columns, out.stride};
        task->kernels->add(out, shard == 1 ? part : out, next);
    }
}

static Matrix part_of(const Task *task, const Value *value, bool whole, bool flat)
{
    if (!value)
        return (Matrix){0};
    const Layout *layout = &value->layout;
    Matrix block = {value_copy(value, task->shard), layout->rows, layout->columns, layout->stride};
    if (flat)
        block = (Matrix){block.data, 1, layout->rows * layout->columns, layout->size};
    if (value->storage == STORAGE_BATCH) {
        block.data += value->tiled ? 0 : task->samples.first * layout->size;
        block.rows *= task->samples.count;
    }
    if (!whole && value->storage != STORAGE_SHARDS) {
        Span own = task_columns(task, block.columns);
        block.data += own.first;
        block.columns = own.count;
    }
    return block;
}

static Matrix operand(const Task *task, bool output, size_t index, bool flat)
{
    const Node *node = task->node;
    unsigned whole = output ? node->op->whole_out : node->op->whole_in;
    const Value *value = output ? node->out[index] : node->in[index];
    return part_of(task, value, whole & OPERAND(size_min(index, 31)), flat);
}

Matrix task_in(const Task *task, size_t index)
{
    return operand(task, false, index, false);
}

Matrix task_out(const Task *task, size_t index)
{
    return operand(task, true, index, false);
}

Matrix task_flat_in(const Task *task, size_t index)
{
    return operand(task, false, index, true);
}

Matrix task_flat_out(const Task *task, size_t index)
{
    return operand(task, true, index, true);
}
