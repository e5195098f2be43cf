#include "data/pipeline/labels.h"

enum { RARITY = 20 }; /* how many times fewer changes of class than by chance mean "sorted" */

LabelStats labels_begin(MemoryPool *pool, const PortFeed *feeds, size_t feed_count,
                        size_t rows_kept)
{
    LabelStats labels = {0};
    for (size_t i = 0; i < feed_count && !labels.feed; i++)
        if (feeds[i].port.is_target && feed_takes_label(&feeds[i]))
            labels.feed = &feeds[i];
    if (!labels.feed)
        return labels;
    const Port *port = &labels.feed->port;
    labels.class_count = size_max(size_max(port->classes, shape_last(port->shape)), 2);
    labels.sizes = pool_alloc(pool, labels.class_count, sizeof *labels.sizes);
    if (rows_kept)
        labels.of_row = pool_alloc(pool, rows_kept, sizeof *labels.of_row);
    return labels;
}

void labels_add(LabelStats *labels, size_t row, const void *sample)
{
    uint32_t class = feed_class(labels->feed, sample);
    if (!labels->runs || class != labels->latest)
        labels->runs++;
    labels->latest = class;
    labels->sizes[class]++;
    if (labels->of_row)
        labels->of_row[row] = class;
}

bool labels_are_sorted(const LabelStats *labels, size_t rows)
{
    size_t present = 0;
    double changes_by_chance = (double)rows;
    for (size_t i = 0; i < labels->class_count; i++) {
        present += labels->sizes[i] > 0;
        changes_by_chance -= (double)labels->sizes[i] * (double)labels->sizes[i] / (double)rows;
    }
    if (present < 2)
        return false;
    bool one_run_each = labels->runs == present && rows >= 2 * present;
    return one_run_each || RARITY * (double)labels->runs < changes_by_chance;
}
