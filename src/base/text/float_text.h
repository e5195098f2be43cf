/* Floating-point numbers as text: the fewest digits that read back as the same number, laid out as
 * by printf's %g. For instance 0.25, 120, 1.5e-07 and -inf. */
#pragma once

#include "base/text/format.h"

enum { FLOAT_TEXT_MAX = 16 };

/* Reads back as the same float. Writes at most FLOAT_TEXT_MAX characters, with no zero after them,
 * and returns their end. It is many times faster than printf, and suits tables of any size. */
char *float_text_write(char *out, float number);

/* Reads back as the same double. */
ShortText format_number(double number);
