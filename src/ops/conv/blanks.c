#include "ops/conv/blanks.h"

bool conv_blanks_meet_kink(const float *bias, size_t count, bool has_relu)
{
    if (!bias)
        return has_relu;
    for (size_t i = 0; i < count; i++)
        if (bias[i] == 0)
            return true;
    return false;
}

/* The inputs that one output reads, along one axis. */
static Span inputs_of(WindowAxis axis, bool transposed, size_t output)
{
    size_t first, end;
    if (transposed) {
        first = divide_up(size_sub(output + axis.before + 1, axis.size), axis.stride);
        end = size_min((output + axis.before) / axis.stride + 1, axis.out);
    } else {
        first = size_sub(output * axis.stride, axis.before);
        end = size_min(size_sub(output * axis.stride + axis.size, axis.before), axis.in);
    }
    return (Span){.first = first, .count = size_sub(end, first)};
}

bool conv_is_blank_at(const ConvShape *shape, bool transposed, const float *input, size_t row,
                      size_t column)
{
    const size_t width = transposed ? shape->across.out : shape->across.in;
    const size_t depth = transposed ? shape->filters : shape->channels;
    Span rows = inputs_of(shape->down, transposed, row);
    Span columns = inputs_of(shape->across, transposed, column);
    for (size_t i = rows.first; i < span_end(rows); i++) {
        size_t first = (i * width + columns.first) * depth;
        for (size_t at = first; at < first + columns.count * depth; at++)
            if (input[at] != 0)
                return false;
    }
    return true;
}
