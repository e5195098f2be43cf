/* A layered drawing of a graph. A node's row is the length of the longest path to it. An edge that
 * passes a row gets a narrow lane of its own there, so that it never crosses a box. */
#include <math.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "report/html/parts.h"

enum { BOX_HEIGHT = 44, ROW_HEIGHT = 76, GAP = 22, LANE_WIDTH = 4, MARGIN = 4, MAX_LETTERS = 40 };

/* A box or a lane. */
typedef struct Spot {
    const DiagramNode *node; /* null for a lane */
    size_t row;
    double x, width; /* x is its middle */
    size_t *parents, parent_count;
} Spot;

typedef struct Layout {
    MemoryPool pool;
    Spot *spots; /* the nodes in their order, then the lanes */
    size_t count, rows;
} Layout;

static const char *shorten(MemoryPool *pool, const char *text)
{
    if (unicode_width(text) <= MAX_LETTERS)
        return text;
    int length = (int)unicode_cut_width(text, MAX_LETTERS - 1);
    return pool_printf(pool, "%.*s\xE2\x80\xA6", length, text);
}

static const char *subtitle(MemoryPool *pool, const DiagramNode *node)
{
    return pool_printf(pool, "%s \xE2\x86\x92 %s", shorten(pool, node->op),
                       format_shape(node->shape).text);
}

/* No font is at hand to measure with, so the widths of a letter are generous guesses. */
static double box_width(MemoryPool *pool, const DiagramNode *node)
{
    double name = 9.5 * unicode_width(shorten(pool, node->name));
    return fmax(fmax(name, 6.8 * unicode_width(subtitle(pool, node))) + 24, 170);
}

static void add_boxes(Layout *layout, Diagram diagram)
{
    MemoryPool *pool = &layout->pool;
    for (size_t i = 0; i < diagram.count; i++) {
        const DiagramNode *node = &diagram.nodes[i];
        Spot box = {.node = node, .width = box_width(pool, node)};
        for (size_t j = 0; j < node->input_count; j++) {
            size_t parent = diagram_find(diagram, node->inputs[j]);
            if (parent >= layout->count)
                continue;
            POOL_PUSH(pool, box.parents, box.parent_count, parent);
            box.row = size_max(box.row, layout->spots[parent].row + 1);
        }
        layout->rows = size_max(layout->rows, box.row + 1);
        POOL_PUSH(pool, layout->spots, layout->count, box);
    }
}

/* All the edges from one box share their lanes, which keeps a densely connected model narrow. */
static void add_lanes(Layout *layout)
{
    MemoryPool *pool = &layout->pool;
    size_t boxes = layout->count;
    size_t *ends = pool_alloc(pool, boxes, sizeof *ends); /* each box's lowest lane so far, or 0 */
    for (size_t i = 0; i < boxes; i++) {
        Spot box = layout->spots[i];
        for (size_t j = 0; j < box.parent_count; j++) {
            size_t *parent = &box.parents[j];
            size_t end = ends[*parent] ? ends[*parent] : *parent;
            while (layout->spots[end].row + 1 < box.row) {
                Spot lane = {.row = layout->spots[end].row + 1,
                             .width = LANE_WIDTH,
                             .parents = pool_copy(pool, &end, sizeof end),
                             .parent_count = 1};
                end = ends[*parent] = layout->count;
                POOL_PUSH(pool, layout->spots, layout->count, lane);
            }
            while (layout->spots[end].row >= box.row)
                end = layout->spots[end].parents[0];
            *parent = end;
        }
    }
}

static int by_row_then_x(const void *first, const void *second)
{
    const Spot *a = *(Spot *const *)first, *b = *(Spot *const *)second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return a->x != b->x ? (a->x < b->x ? -1 : 1) : (a > b) - (a < b);
}

/* Under the middle of the boxes that it reads, or else of its lanes. */
static double wanted_x(const Layout *layout, const Spot *spot)
{
    double sum = 0, weights = 0;
    for (size_t i = 0; i < spot->parent_count; i++) {
        const Spot *parent = &layout->spots[spot->parents[i]];
        double weight = parent->node ? 1 : 1e-6;
        sum += weight * parent->x;
        weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
}

/* Pushes the spots apart, then moves the whole row so that its boxes are on average where they
 * wanted to be. */
static void place_row(const Layout *layout, Spot **row, size_t count)
{
    for (size_t i = 0; i < count; i++)
        row[i]->x = wanted_x(layout, row[i]);
    qsort(row, count, sizeof *row, by_row_then_x);
    double pushed = 0, boxes = 0;
    for (size_t i = 0; i < count; i++) {
        double least =
            i ? row[i - 1]->x + (row[i - 1]->width + row[i]->width) / 2 + GAP : -INFINITY;
        double x = fmax(row[i]->x, least);
        pushed += row[i]->node ? x - row[i]->x : 0;
        boxes += row[i]->node != NULL;
        row[i]->x = x;
    }
    for (size_t i = 0; i < count; i++)
        row[i]->x -= pushed / fmax(boxes, 1);
}

static void place(Layout *layout)
{
    Spot **order = pool_alloc(&layout->pool, layout->count, sizeof *order);
    for (size_t i = 0; i < layout->count; i++)
        order[i] = &layout->spots[i];
    qsort(order, layout->count, sizeof *order, by_row_then_x);
    for (size_t start = 0, end = 0; start < layout->count; start = end) {
        while (end < layout->count && order[end]->row == order[start]->row)
            end++;
        place_row(layout, order + start, end - start);
    }
}

/* Where an edge to or from `other` meets the spot: a little towards it, so that edges fan out. */
static double port(const Spot *spot, const Spot *other)
{
    double reach = spot->node ? spot->width / 2 - 14 : 0;
    return spot->x + fmax(-reach, fmin((other->x - spot->x) / 3, reach));
}

static void add_edges(Text *html, const Layout *layout, const Spot *spot)
{
    size_t top = spot->row * ROW_HEIGHT, start = top - (ROW_HEIGHT - BOX_HEIGHT);
    for (size_t i = 0; i < spot->parent_count; i++) {
        const Spot *parent = &layout->spots[spot->parents[i]];
        double from = port(parent, spot), to = port(spot, parent);
        text_printf(html, "<path class='edge' d='M%.1f %zuC%.1f %zu %.1f %zu %.1f %zuV%zu'%s/>\n",
                    from, start, from, start + 15, to, start + 9, to, top - 8,
                    spot->node ? top - 1 : top + BOX_HEIGHT,
                    spot->node ? " marker-end='url(#arrow)'" : "");
    }
}

static void add_box(Text *html, MemoryPool *pool, const Spot *spot)
{
    const DiagramNode *node = spot->node;
    text_printf(html, "<g transform='translate(%.1f %zu)' text-anchor='middle'><title>", spot->x,
                spot->row * ROW_HEIGHT);
    html_add_text(html, node->name);
    for (size_t i = 0; i < node->attribute_count; i++)
        html_add_text(html, pool_printf(pool, "\n%s: %s", node->attributes[i].key,
                                        node->attributes[i].value));
    text_printf(html, "</title><rect class='box%s' x='%.1f' width='%.1f' height='%d' rx='8'/>",
                node->input_count ? "" : " input", -spot->width / 2, spot->width, BOX_HEIGHT);
    html_add_element(html, "text class='name' y='19'", shorten(pool, node->name));
    html_add_element(html, "text y='35'", subtitle(pool, node));
    text_add(html, "</g>\n");
}

void report_add_diagram(Text *html, Diagram diagram)
{
    Layout layout = {0};
    add_boxes(&layout, diagram);
    add_lanes(&layout);
    place(&layout);
    double left = INFINITY, right = -INFINITY;
    for (size_t i = 0; i < layout.count; i++) {
        left = fmin(left, layout.spots[i].x - layout.spots[i].width / 2 - MARGIN);
        right = fmax(right, layout.spots[i].x + layout.spots[i].width / 2 + MARGIN);
    }
    text_printf(html,
                "<svg role='img' width='%.0f' viewBox='%.0f %d %.0f %zu'>\n"
                "<marker id='arrow' viewBox='0 0 6 6' refX='5' refY='3' markerWidth='5' "
                "markerHeight='5' orient='auto'><path d='M0 0L6 3L0 6z'/></marker>\n",
                right - left, left, -MARGIN, right - left,
                (layout.rows - 1) * ROW_HEIGHT + BOX_HEIGHT + 2 * MARGIN);
    for (size_t i = 0; i < layout.count; i++)
        add_edges(html, &layout, &layout.spots[i]);
    for (size_t i = 0; i < layout.count; i++)
        if (layout.spots[i].node)
            add_box(html, &layout.pool, &layout.spots[i]);
    text_add(html, "</svg>");
    pool_free(&layout.pool);
}
