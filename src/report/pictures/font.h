/* A dot-matrix font for the labels of pictures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FONT_WIDTH = 5, FONT_HEIGHT = 8 };

/* Anything but printable ASCII looks like '?'. */
bool font_has_dot(char letter, size_t column, size_t row);
