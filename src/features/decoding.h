/* The record of how the training data was read: for each input and target, all that training was
 * told about it or found out. A checkpoint keeps it as JSON, with a source's options under their
 * own names:
 *
 *     {"inputs": {NAME: {"format": "CSV", "width": 3, "columns": ["a", "b"], "delimiter": ";"}},
 *      "targets": {NAME: {"format": "CSV", "columns": ["kind"], "classes": ["cat", "dog"]}}}
 *
 * An input with `features` also has "fitted", a list of their states. decoding_column_spans says
 * which elements of an input each of its table's columns became.
 *
 * data/sources/inherit.c applies it to every later file.
 */
#pragma once

#include "base/text/json.h"
#include "features/class_set.h"
#include "features/feature_set.h"
#include "features/pixel_traits.h"
#include "layers/port.h"
#include "ops/elementwise/standardize.h"

#define FORMAT_CSV "CSV"
#define FORMAT_LONG_TEXT "text"

/* What a file showed of itself, beyond the options that it was read with. */
typedef struct SourceTraits {
    size_t width;       /* the columns that there were to choose from; 0 if not known */
    bool images;        /* the samples were PNG or JPEG */
    bool header_stated; /* by the spec, so that the first lines may suggest otherwise */
    bool grouped;       /* the decimal mark was certain, so the other mark groups thousands */
    bool copies_input;  /* the target was `y: x` */
} SourceTraits;

typedef struct PortDecoding {
    const char *port;
    bool is_target;
    const char *format;
    SourceSpec options; /* stated, inherited and sniffed alike; see source_spec_portable */
    SourceTraits traits;
    PixelTraits pixels;
    ClassSet classes;
    Standardization standardization; /* of a target; no units until it is fitted */
    const FeatureSet *features;      /* null without features, and until they are fitted */
} PortDecoding;

typedef struct Decoding {
    MemoryPool *pool; /* owns it and all that is added to it */
    PortDecoding *ports;
    size_t count; /* none until the training data has been read */
} Decoding;

Decoding *decoding_new(MemoryPool *pool);

/* Null if it lacks the port, or is null itself. */
const PortDecoding *decoding_find(const Decoding *decoding, const Port *port);

/* Adds a copy that shares no memory with `entry`, and returns it. */
const PortDecoding *decoding_add(Decoding *decoding, const PortDecoding *entry);

/* Gives the port's entry, which has features, a copy of their `states`. */
bool decoding_set_fitted(Decoding *decoding, const Port *port, const json_t *states, Error *error);

/* Whether any input has features. */
bool decoding_has_features(const Decoding *decoding);

/* The vocabulary whose indices a port has, if it reads one long text. Null if it does not, if
 * `entry` is null, and until that is fitted. */
const Vocabulary *decoding_vocabulary(const Decoding *decoding, const PortDecoding *entry);

/* The elements [first, first + count) of an input's samples, which came from one column. */
typedef struct ColumnSpan {
    const char *name;
    size_t first, count;
} ColumnSpan;

/* One for each feature of an input, or for each of its columns if they had names; or else none. */
const ColumnSpan *decoding_column_spans(MemoryPool *pool, const Decoding *decoding,
                                        const Port *port, size_t *count);

/* Of a port that it has. The numbers must live as long as the record. */
void decoding_set_standardization(Decoding *decoding, const Port *port,
                                  Standardization standardization);

/* Likewise. */
void decoding_set_pixels(Decoding *decoding, const Port *port, PixelTraits pixels);

/* As JSON on one line. A null record is an empty one. */
char *decoding_to_text(MemoryPool *pool, const Decoding *decoding);

/* The same without what was fitted to some of the rows: all that decides how files are read. */
char *decoding_to_unfitted_text(MemoryPool *pool, const Decoding *decoding);

/* Adds the entries of such a text. A failure is STATUS_DATA, and begins with `origin`. */
bool decoding_parse(Decoding *decoding, const char *text, const char *origin, Error *error);
