/* Every format that data may be in. */
#pragma once

#include "data/sources/source.h"

/* Finds the files that source->path means, and by their content their format. */
bool source_identify(DataSource *source, Error *error);

/* Whether a file that begins so is in some format other than text, be it one that cnet refuses. */
bool source_is_binary(Bytes head);

/* No content shows these two: .txt files of one text each, and the values of --text. */
extern const SourceFormat texts_format, given_texts_format;

/* Finds the files, which text_files_are_meant has taken for texts. */
bool source_identify_texts(DataSource *source, Error *error);

bool source_format_takes(const SourceFormat *format, const char *option);

/* Whether only the formats that list it take the option. */
bool source_option_is_particular(const char *option);
