/* A layered drawing of a graph. A node's row is the length of the longest path to it. An edge that
 * passes a row gets a narrow lane of its own there, so that it never crosses a box. */
#include <math.h>
#include <stdlib.h>

#include "base/text/unicode.h"
#include "report/html/parts.h"

/* In pixels. */
enum {
    BOX_HEIGHT = 44,
    MIN_BOX_WIDTH = 170,
    BOX_PADDING = 24,
    PORT_INSET = 14, /* how near to a box's corner an edge may meet it */
    ROW_HEIGHT = 76,
    GAP = 22,
    LANE_WIDTH = 4,
    MARGIN = 4,
};

enum { MAX_LETTERS = 40 };

/* No font is at hand to measure with, so these are generous guesses. */
#define NAME_LETTER_WIDTH 9.5
#define SUBTITLE_LETTER_WIDTH 6.8

/* A box or a lane. */
typedef struct DiagramSlot {
    const DiagramNode *node; /* null for a lane */
    size_t row;
    double x, width; /* x is its middle */
    size_t *parents, parent_count;
} DiagramSlot;

typedef struct DiagramLayout {
    MemoryPool pool;
    DiagramSlot *slots; /* the nodes in their order, then the lanes */
    size_t count, rows;
} DiagramLayout;

static const char *shorten(MemoryPool *pool, const char *text)
{
    if (unicode_width(text) <= MAX_LETTERS)
        return text;
    int length = (int)unicode_cut_width(text, MAX_LETTERS - 1);
    return pool_printf(pool, "%.*s…", length, text);
}

static const char *subtitle(MemoryPool *pool, const DiagramNode *node)
{
    return pool_printf(pool, "%s → %s", shorten(pool, node->op), format_shape(node->shape).text);
}

static double box_width(MemoryPool *pool, const DiagramNode *node)
{
    double name = NAME_LETTER_WIDTH * unicode_width(shorten(pool, node->name));
    double below = SUBTITLE_LETTER_WIDTH * unicode_width(subtitle(pool, node));
    return fmax(fmax(name, below) + BOX_PADDING, MIN_BOX_WIDTH);
}

static void add_boxes(DiagramLayout *layout, Diagram diagram)
{
    MemoryPool *pool = &layout->pool;
    for (size_t i = 0; i < diagram.count; i++) {
        const DiagramNode *node = &diagram.nodes[i];
        DiagramSlot box = {.node = node, .width = box_width(pool, node)};
        for (size_t j = 0; j < node->input_count; j++) {
            size_t parent = diagram_find(diagram, node->inputs[j]);
            if (parent >= layout->count)
                continue;
            POOL_PUSH(pool, box.parents, box.parent_count, parent);
            box.row = size_max(box.row, layout->slots[parent].row + 1);
        }
        layout->rows = size_max(layout->rows, box.row + 1);
        POOL_PUSH(pool, layout->slots, layout->count, box);
    }
}

/* All the edges from one box share their lanes, which keeps a densely connected model narrow. */
static void add_lanes(DiagramLayout *layout)
{
    MemoryPool *pool = &layout->pool;
    size_t boxes = layout->count;
    size_t *ends = pool_alloc(pool, boxes, sizeof *ends); /* each box's lowest lane so far, or 0 */
    for (size_t i = 0; i < boxes; i++) {
        DiagramSlot box = layout->slots[i];
        for (size_t j = 0; j < box.parent_count; j++) {
            size_t *parent = &box.parents[j];
            size_t end = ends[*parent] ? ends[*parent] : *parent;
            while (layout->slots[end].row + 1 < box.row) {
                DiagramSlot lane = {.row = layout->slots[end].row + 1,
                                    .width = LANE_WIDTH,
                                    .parents = pool_copy(pool, &end, sizeof end),
                                    .parent_count = 1};
                end = layout->count;
                ends[*parent] = end;
                POOL_PUSH(pool, layout->slots, layout->count, lane);
            }
            while (layout->slots[end].row >= box.row)
                end = layout->slots[end].parents[0];
            *parent = end;
        }
    }
}

static int by_row_then_x(const void *first, const void *second)
{
    const DiagramSlot *a = *(DiagramSlot *const *)first, *b = *(DiagramSlot *const *)second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return (a > b) - (a < b);
}

/* Under the middle of the boxes that it reads, or else of its lanes. */
static double wanted_x(const DiagramLayout *layout, const DiagramSlot *slot)
{
    double sum = 0, weights = 0;
    for (size_t i = 0; i < slot->parent_count; i++) {
        const DiagramSlot *parent = &layout->slots[slot->parents[i]];
        double weight = parent->node ? 1 : 1e-6;
        sum += weight * parent->x;
        weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
}

/* Pushes the slots apart, then moves the whole row so that its boxes are on average where they
 * wanted to be. */
static void place_row(const DiagramLayout *layout, DiagramSlot **row, size_t count)
{
    for (size_t i = 0; i < count; i++)
        row[i]->x = wanted_x(layout, row[i]);
    qsort(row, count, sizeof *row, by_row_then_x);
    double pushed = 0, boxes = 0;
    for (size_t i = 0; i < count; i++) {
        double least =
            i ? row[i - 1]->x + (row[i - 1]->width + row[i]->width) / 2 + GAP : -INFINITY;
        double x = fmax(row[i]->x, least);
        if (row[i]->node) {
            pushed += x - row[i]->x;
            boxes++;
        }
        row[i]->x = x;
    }
    for (size_t i = 0; i < count; i++)
        row[i]->x -= pushed / fmax(boxes, 1);
}

static void place(DiagramLayout *layout)
{
    DiagramSlot **order = pool_alloc(&layout->pool, layout->count, sizeof *order);
    for (size_t i = 0; i < layout->count; i++)
        order[i] = &layout->slots[i];
    qsort(order, layout->count, sizeof *order, by_row_then_x);
    for (size_t start = 0, end = 0; start < layout->count; start = end) {
        while (end < layout->count && order[end]->row == order[start]->row)
            end++;
        place_row(layout, order + start, end - start);
    }
}

/* Where an edge to or from `other` meets the slot: a little towards it, so that edges fan out. */
static double port(const DiagramSlot *slot, const DiagramSlot *other)
{
    double reach = slot->node ? slot->width / 2 - PORT_INSET : 0;
    return slot->x + fmax(-reach, fmin((other->x - slot->x) / 3, reach));
}

static void add_edges(Text *html, const DiagramLayout *layout, const DiagramSlot *slot)
{
    size_t top = slot->row * ROW_HEIGHT, start = top - (ROW_HEIGHT - BOX_HEIGHT);
    for (size_t i = 0; i < slot->parent_count; i++) {
        const DiagramSlot *parent = &layout->slots[slot->parents[i]];
        double from = port(parent, slot), to = port(slot, parent);
        text_printf(html, "<path class='edge' d='M%.1f %zuC%.1f %zu %.1f %zu %.1f %zuV%zu'%s/>\n",
                    from, start, from, start + 15, to, start + 9, to, top - 8,
                    slot->node ? top - 1 : top + BOX_HEIGHT,
                    slot->node ? " marker-end='url(#arrow)'" : "");
    }
}

static void add_box(Text *html, MemoryPool *pool, const DiagramSlot *slot)
{
    const DiagramNode *node = slot->node;
    text_printf(html, "<g transform='translate(%.1f %zu)' text-anchor='middle'><title>", slot->x,
                slot->row * ROW_HEIGHT);
    html_add_text(html, node->name);
    for (size_t i = 0; i < node->attribute_count; i++)
        html_add_text(html, pool_printf(pool, "\n%s: %s", node->attributes[i].key,
                                        node->attributes[i].value));
    text_printf(html, "</title><rect class='box%s' x='%.1f' width='%.1f' height='%d' rx='8'/>",
                node->input_count ? "" : " input", -slot->width / 2, slot->width, BOX_HEIGHT);
    html_add_element(html, "text class='name' y='19'", shorten(pool, node->name));
    html_add_element(html, "text y='35'", subtitle(pool, node));
    text_add(html, "</g>\n");
}

void report_add_diagram(Text *html, Diagram diagram)
{
    DiagramLayout layout = {0};
    add_boxes(&layout, diagram);
    add_lanes(&layout);
    place(&layout);
    double left = INFINITY, right = -INFINITY;
    for (size_t i = 0; i < layout.count; i++) {
        left = fmin(left, layout.slots[i].x - layout.slots[i].width / 2 - MARGIN);
        right = fmax(right, layout.slots[i].x + layout.slots[i].width / 2 + MARGIN);
    }
    text_printf(html,
                "<svg role='img' width='%.0f' viewBox='%.0f %d %.0f %zu'>\n"
                "<marker id='arrow' viewBox='0 0 6 6' refX='5' refY='3' markerWidth='5' "
                "markerHeight='5' orient='auto'><path d='M0 0L6 3L0 6z'/></marker>\n",
                right - left, left, -MARGIN, right - left,
                (layout.rows - 1) * ROW_HEIGHT + BOX_HEIGHT + 2 * MARGIN);
    for (size_t i = 0; i < layout.count; i++)
        add_edges(html, &layout, &layout.slots[i]);
    for (size_t i = 0; i < layout.count; i++)
        if (layout.slots[i].node)
            add_box(html, &layout.pool, &layout.slots[i]);
    text_add(html, "</svg>");
    pool_free(&layout.pool);
}
