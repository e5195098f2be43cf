#include "data/sources/csv_dialect.h"

#include <ctype.h>

#include "formats/csv/csv.h"
#include "formats/image/image.h"

/* The feeds of one table share its dialect: any of them may state it. */
static CsvOptions stated_options(const DataSource *source)
{
    CsvOptions options = {0};
    for (size_t i = 0; i < source->feed_count; i++) {
        const SourceSpec *spec = &source->feeds[i]->options;
        if (!options.delimiter && source_spec_has(spec, "delimiter"))
            options.delimiter = *spec->delimiter;
        if (!options.decimal && source_spec_has(spec, "decimal"))
            options.decimal = *spec->decimal;
        if (source_spec_has(spec, "header"))
            options.header = spec->header ? CSV_HEADER_YES : CSV_HEADER_NO;
    }
    return options;
}

/* The record of the table that this one follows, if it has any of its dialect; or null. */
static const PortDecoding *trained_table(const DataSource *source)
{
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortDecoding *trained = source->feeds[i]->trained;
        if (!trained)
            continue;
        if (trained->options.delimiter || trained->options.decimal || trained->traits.header_stated)
            return trained;
    }
    return NULL;
}

/* Whether the header has the columns that some feed read in training. */
static bool has_trained_names(const DataSource *source, const CsvLayout *layout)
{
    for (size_t i = 0; layout->names && i < source->feed_count; i++) {
        const PortDecoding *trained = source->feeds[i]->trained;
        if (trained && trained->options.header &&
            columns_are_named(&trained->options.columns, layout->names, layout->width))
            return true;
    }
    return false;
}

static size_t width_needed(const DataSource *source)
{
    size_t width = 0;
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        bool has_images = feed->trained && feed->trained->traits.images;
        bool is_one_cell = has_images || feed_takes_label(feed);
        width = size_add(width, is_one_cell ? 1 : shape_size(feed->port.shape));
    }
    return width;
}

/* How well one way of cutting a table into cells suits the feeds. Its share of numbers, which is
 * at most 1, only breaks ties. */
static double suitability(const DataSource *source, const PortDecoding *trained,
                          const CsvLayout *layout)
{
    enum { HAS_CELLS = 2, HAS_WIDTH = 4, HAS_NAMES = 6 };
    size_t numbers = 0;
    for (size_t i = 0; i < layout->width; i++)
        numbers += layout->kinds[i] == CSV_NUMBER;
    double share = (double)numbers / (double)layout->width;
    if (has_trained_names(source, layout))
        return HAS_NAMES + share;
    if (layout->width == trained->traits.width || layout->width == width_needed(source))
        return HAS_WIDTH + share;
    return layout->width > 1 ? HAS_CELLS + share : share;
}

/* Whether the header could not be a row of data. */
static bool has_plain_header(const CsvLayout *layout)
{
    for (size_t i = 0; layout->names && i < layout->width; i++) {
        Bytes name = bytes_of_text(layout->names[i]);
        bool is_word = cell_parse_number(name, layout->dialect.decimal).spelling == SPELLS_TEXT &&
                       !cell_is_missing(name);
        if (layout->kinds[i] == CSV_NUMBER && is_word)
            return true;
        if (layout->kinds[i] == CSV_IMAGE && !image_has_suffix(name))
            return true;
    }
    return false;
}

typedef struct TableSniffer {
    DataSource *source;
    const PortDecoding *trained; /* may be null */
    Stream *text;
} TableSniffer;

static bool sniff(const TableSniffer *sniffer, CsvOptions options, CsvLayout *layout, Error *error)
{
    const DataSource *source = sniffer->source;
    return csv_read_layout(source->pool, sniffer->text, source->path, options, layout, error);
}

/* Names that are numbers, such as years, look like data until training's are found among them. */
static bool look_for_header(const TableSniffer *sniffer, CsvOptions options, CsvLayout *layout,
                            Error *error)
{
    CsvLayout headed;
    options.header = CSV_HEADER_YES;
    if (!sniff(sniffer, options, &headed, error))
        return false;
    const PortDecoding *trained = sniffer->trained;
    const List *columns = &trained->options.columns;
    bool went_by_position = trained->traits.header_stated && columns_are_positions(columns) &&
                            layout->width == trained->traits.width;
    if (went_by_position || has_trained_names(sniffer->source, &headed))
        *layout = headed;
    return true;
}

/* Sniffs with `options`, and lets training decide on a header that the table leaves in doubt. */
static bool sniff_like_training(const TableSniffer *sniffer, CsvOptions options, CsvLayout *layout,
                                Error *error)
{
    if (!sniff(sniffer, options, layout, error))
        return false;
    const PortDecoding *trained = sniffer->trained;
    if (!trained || options.header != CSV_HEADER_AUTO)
        return true;
    if (trained->options.header)
        return layout->names || look_for_header(sniffer, options, layout, error);
    if (!trained->traits.header_stated || has_plain_header(layout))
        return true;
    options.header = CSV_HEADER_NO;
    return sniff(sniffer, options, layout, error);
}

/* In a table of nothing but text, only the names of features tell the header from a row. A model
 * that was trained on files has nothing else to find its column by, so it expects a header. */
static void look_for_feature_names(const TableSniffer *sniffer, CsvOptions options,
                                   CsvLayout *layout)
{
    const DataSource *source = sniffer->source;
    if (layout->names || options.header != CSV_HEADER_AUTO)
        return;
    options.header = CSV_HEADER_YES;
    for (size_t i = 0; i < source->feed_count; i++) {
        const SourceSpec *spec = &source->feeds[i]->options;
        CsvLayout headed;
        Error ignored; /* then the first row is no header */
        bool had_files = source_spec_inherits(spec, "features") && !sniffer->trained;
        bool has_names =
            source_spec_has(spec, "features") && !isdigit((unsigned char)*spec->features.keys[0]);
        if (!(had_files || has_names) || !sniff(sniffer, options, &headed, &ignored))
            continue;
        if (had_files || columns_are_named(&spec->columns, headed.names, headed.width))
            *layout = headed;
    }
}

static bool find_layout(const TableSniffer *sniffer, CsvLayout *layout, Error *error)
{
    const DataSource *source = sniffer->source;
    const PortDecoding *trained = sniffer->trained;
    CsvOptions options = stated_options(source);
    if (!sniff_like_training(sniffer, options, layout, error))
        return false;
    look_for_feature_names(sniffer, options, layout);
    const char *usual = trained ? trained->options.delimiter : NULL;
    if (!usual || options.delimiter || layout->dialect.delimiter == *usual)
        return true;
    CsvLayout as_trained;
    Error ignored; /* then the table cannot be in training's dialect */
    options.delimiter = *usual;
    if (sniff_like_training(sniffer, options, &as_trained, &ignored) &&
        suitability(source, trained, &as_trained) >= suitability(source, trained, layout))
        *layout = as_trained;
    return true;
}

bool csv_dialect_find_layout(DataSource *source, CsvLayout *layout, Error *error)
{
    TableSniffer sniffer = {.source = source,
                            .trained = trained_table(source),
                            .text = stream_open_text(source->files[0], error)};
    if (!sniffer.text)
        return false;
    bool ok = find_layout(&sniffer, layout, error);
    stream_close(sniffer.text);
    return ok;
}

/* Whether a number that is read, and not just any cell, proves `mark` to be the decimal mark. */
static bool columns_prove(const DataSource *source, const ColumnList *chosen,
                          const CsvLayout *layout, char mark)
{
    for (size_t f = 0; f < source->feed_count; f++) {
        for (size_t i = 0; i < chosen[f].count; i++) {
            CsvMarks marks = layout->marks[chosen[f].indices[i]];
            if (mark == '.' ? marks.point : marks.comma)
                return true;
        }
    }
    return false;
}

static DecimalMark choose_decimal(const DataSource *source, const ColumnList *chosen,
                                  const CsvLayout *layout)
{
    DecimalMark own = layout->dialect.decimal;
    const PortDecoding *trained = trained_table(source);
    if (!trained || !trained->options.decimal || stated_options(source).decimal)
        return own;
    DecimalMark usual = {.symbol = *trained->options.decimal,
                         .is_certain = trained->traits.grouped};
    if (own.symbol == usual.symbol)
        usual.is_certain |= own.is_certain;
    if (columns_prove(source, chosen, layout, usual.symbol))
        return usual;
    if (columns_prove(source, chosen, layout, usual.symbol == '.' ? ',' : '.'))
        return own;
    /* Another delimiter is another dialect. Commas between cells imply points within them, but
     * after any other change a number such as 1.200 may mean either, and is refused. */
    char delimiter = layout->dialect.delimiter;
    const char *before = trained->options.delimiter; /* an older record may lack it */
    if (layout->width == 1 || (before && delimiter == *before) || own.symbol == usual.symbol)
        return usual;
    bool is_in_doubt = (!before || delimiter != ',') && usual.is_certain && own.symbol == '.';
    return is_in_doubt ? (DecimalMark){.symbol = usual.symbol} : own;
}

/* Without a column of numbers or images, nothing tells a header with other names from a row. */
static void tell_of_lost_header(const DataSource *source, const PortDecoding *trained,
                                const CsvLayout *layout)
{
    if (layout->names || source->learns || !trained || !trained->options.header)
        return;
    for (size_t i = 0; i < layout->width; i++)
        if (layout->kinds[i] == CSV_NUMBER || layout->kinds[i] == CSV_IMAGE)
            return;
    if (stated_options(source).header == CSV_HEADER_AUTO)
        notice_warn(
            source->notices,
            "%s: row %zu is no header with the training table's names, so it is taken as data; "
            "begin the file with those names, or set header: false",
            source->path, layout->preamble_lines + 1);
}

static void set_character(MemoryPool *pool, SourceSpec *options, const char *option, char value)
{
    const char text[] = {value, '\0'};
    source_spec_set(pool, options, option, tree_text(pool, text, options->written->place));
}

void csv_dialect_settle(DataSource *source, const ColumnList *chosen, CsvLayout *layout)
{
    MemoryPool *pool = source->pool;
    const PortDecoding *trained = trained_table(source);
    tell_of_lost_header(source, trained, layout);
    layout->dialect.decimal = choose_decimal(source, chosen, layout);
    SourceTraits traits = {
        .width = layout->width,
        .header_stated = stated_options(source).header != CSV_HEADER_AUTO ||
                         (trained && trained->traits.header_stated),
        .grouped = layout->dialect.decimal.is_certain,
    };
    for (size_t i = 0; i < source->feed_count; i++) {
        SourceSpec *options = &source->feeds[i]->options;
        const char *has_header = layout->names ? "true" : "false";
        source->feeds[i]->traits = traits;
        set_character(pool, options, "delimiter", layout->dialect.delimiter);
        set_character(pool, options, "decimal", layout->dialect.decimal.symbol);
        source_spec_set(pool, options, "header",
                        tree_scalar(pool, has_header, options->written->place));
    }
}
