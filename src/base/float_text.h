/* Floats as text, many times faster than printf. */
#pragma once

#include <stddef.h>

enum { DECIMAL_MAX = 16 };

/* Writes at most DECIMAL_MAX characters, with no zero after them, and returns their end. The number
 * reads back as the same float, in at most nine digits: 0.25, 120, 1.5e-07, nan, -inf. */
char *decimal_write(char *out, float number);
