#include "base/shape.h"

size_t shape_size(Shape shape)
{
    size_t size = 1;
    for (size_t i = 0; i < shape.rank; i++)
        size = size_mul(size, shape.dims[i]);
    return size;
}

Shape shape_with_last(Shape shape, size_t last)
{
    shape.rank = size_max(shape.rank, 1);
    shape.dims[shape.rank - 1] = last;
    return shape;
}

Shape shape_without_last(Shape shape)
{
    shape.rank -= shape.rank > 0;
    return shape;
}

bool shape_equal(Shape a, Shape b)
{
    return a.rank == b.rank && memcmp(a.dims, b.dims, a.rank * sizeof *a.dims) == 0;
}

static Shape squeezed(Shape shape)
{
    Shape result = {0};
    for (size_t i = 0; i < shape.rank; i++)
        if (shape.dims[i] != 1)
            result.dims[result.rank++] = shape.dims[i];
    return result;
}

bool shape_fits(Shape a, Shape b)
{
    a = squeezed(a);
    b = squeezed(b);
    return a.rank <= 1 || b.rank <= 1 ? shape_size(a) == shape_size(b) : shape_equal(a, b);
}

ShortText format_shape(Shape shape)
{
    ShortText list = {""};
    for (size_t i = 0; i < shape.rank; i++)
        list = short_printf("%s%s%zu", list.text, i ? ", " : "", shape.dims[i]);
    return short_printf("[%s]", list.text);
}

Shape shape_transposed(Shape shape)
{
    Shape result = shape;
    result.dims[0] = shape.dims[1];
    result.dims[1] = shape.dims[0];
    return result;
}
