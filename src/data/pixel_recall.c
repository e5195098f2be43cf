#include "data/pixel_recall.h"

#include "data/pipeline/open.h"
#include "data/sources/pixel_survey.h"

static bool lacks_pixels(const Decoding *decoding, const Port *port)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    return port->is_target && entry && !pixel_traits_are_known(&entry->pixels);
}

void data_recall_pixels(const DataSpec *spec, const DataRequest *request)
{
    Decoding *decoding = request->decoding;
    bool any = false;
    for (size_t i = 0; i < request->port_count; i++)
        any |= lacks_pixels(decoding, &request->ports[i]);
    if (!any || !data_has(spec, SPLIT_TRAIN))
        return;
    StoreRequest files = {.data = request,
                          .files = &spec->train,
                          .split = SPLIT_TRAIN,
                          .dir = spec->dir ? spec->dir : "."};
    Error ignored; /* predictions do not need the training files */
    SampleStore *store = store_peek(&files, &ignored);
    if (!store)
        return;
    for (size_t i = 0; i < request->port_count; i++)
        if (lacks_pixels(decoding, &request->ports[i]))
            decoding_set_pixels(decoding, &request->ports[i],
                                pixel_survey(decoding->pool, &store->feeds[i]));
    store_release(store);
}
