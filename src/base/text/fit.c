#include "base/text/fit.h"

size_t fit_width(const FitColumn *columns, size_t count)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width += columns[i].hidden ? 0 : columns[i].width;
    return width;
}

void fit_hide_one(FitColumn *columns, size_t count)
{
    FitColumn *least = NULL;
    for (size_t i = 0; i < count; i++)
        if (!columns[i].hidden && (!least || columns[i].importance <= least->importance))
            least = &columns[i];
    if (least)
        least->hidden = true;
}
