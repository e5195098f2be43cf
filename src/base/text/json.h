/* Helpers for Jansson, with which any float and any bytes become valid JSON. After json_setup, its
 * allocations never fail, so the results of its constructors need no check. */
#pragma once

#include <jansson.h>

#include "base/text/text.h"

void json_setup(void);

/* null unless finite. */
json_t *json_float(double number);

/* NaN unless `value` is a number. */
double json_to_float(const json_t *value);

/* Bytes that are not UTF-8 become '?'; a null pointer becomes null. */
json_t *json_text(const char *text);

/* The string under `key`, or `fallback`. */
const char *json_text_at(const json_t *object, const char *key, const char *fallback);

/* Adds `value` to `text`, indented by `indent` or on one line for 0. Floats round-trip. */
void json_write(Text *text, const json_t *value, int indent);
