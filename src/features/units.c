#include "features/units.h"

enum { MOST_EXPLAINED = 3 };

Units units_of_port(const Decoding *decoding, const Port *port)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    double scale = entry ? entry->options.scale : NAN;
    double offset = entry ? entry->options.offset : NAN;
    return (Units){.scale = isnan(scale) ? 1 : scale, .offset = isnan(offset) ? 0 : offset};
}

void units_apply(const SourceSpec *options, float *values, size_t count)
{
    if (!source_spec_changes_values(options))
        return;
    float scale = isnan(options->scale) ? 1 : (float)options->scale;
    float offset = isnan(options->offset) ? 0 : (float)options->offset;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - (float)options->label_offset) * scale + offset;
}

static void add_way_back(Text *text, const Port *port, Units units)
{
    text_printf(text, "%sa value y of '%s' is ", text->length ? ", and " : "", port->name);
    if (units.offset == 0)
        text_add(text, "y");
    else
        text_printf(text, "(y %c %.9g)", units.offset < 0 ? '+' : '-', fabs(units.offset));
    if (units.scale != 1)
        text_printf(text, " * %.9g", 1 / units.scale);
}

void units_explain(const Objective *objective, const Decoding *decoding, const char *results,
                   Notices *notices)
{
    Text ways = {0};
    size_t scaled = 0;
    for (size_t i = 0; i < objective->port_count; i++) {
        const Port *port = &objective->ports[i];
        Units units = units_of_port(decoding, port);
        bool is_plain = units.scale == 1 && units.offset == 0;
        if (!port->is_target || port->kind != PORT_VALUES || is_plain)
            continue;
        if (scaled < MOST_EXPLAINED)
            add_way_back(&ways, port, units);
        scaled++;
    }
    if (scaled)
        notice_note(notices,
                    "the targets have a scale or an offset, so the %s are in the scaled units; in "
                    "the file's units, %s%s",
                    results, text_get(&ways), scaled > MOST_EXPLAINED ? ", and so on" : "");
    text_free(&ways);
}
