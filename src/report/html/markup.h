/* Text from users, put into HTML or SVG safely. */
#pragma once

#include "base/text/text.h"

/* Adds `text` so that it stays text, in an element or in a quoted attribute. */
void html_add_text(Text *html, const char *text);

/* Adds <tag attributes>text</tag> from `opening`, which is "tag attributes" and is not escaped. */
void html_add_element(Text *html, const char *opening, const char *text);
