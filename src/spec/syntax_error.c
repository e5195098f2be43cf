#include "spec/syntax_error.h"

typedef struct SyntaxFix {
    const char *problem; /* how libyaml's message begins */
    const char *fix;
    bool at_context; /* libyaml notices only later, so point at where the construct began */
} SyntaxFix;

static const SyntaxFix fixes[] = {
    {.problem = "could not find expected ':'",
     .fix = "write 'key: value' or '- item', each with its space",
     .at_context = true},
    {.problem = "did not find expected ',' or '}'",
     .fix = "close this { with }, and put commas between its pairs",
     .at_context = true},
    {.problem = "did not find expected ',' or ']'",
     .fix = "close this [ with ], and put commas between its items",
     .at_context = true},
    {.problem = "found unexpected end of stream", .fix = "close this quote", .at_context = true},
    {.problem = "did not find expected key",
     .fix = "indent this line as far as the others of its map"},
    {.problem = "did not find expected '-'",
     .fix = "indent this line as far as the others of its list"},
    {.problem = "did not find expected node content",
     .fix = "a value or a closing bracket is missing"},
    {.problem = "mapping values are not allowed",
     .fix = "check the indentation, or quote text that has ': '"},
    {.problem = "block sequence entries are not allowed",
     .fix = "begin the list on a new line, or write [a, b]"},
    {.problem = "did not find expected alphabetic", .fix = "quote text that begins with * or &"},
    {.problem = "found character that cannot start",
     .fix = "quote text that begins with this character"},
    {.problem = "found unknown escape", .fix = "put text that has a backslash in single quotes"},
    {.problem = "did not find expected hexdecimal",
     .fix = "put text that has a backslash in single quotes"},
};

static const SyntaxFix *find_fix(const char *problem)
{
    for (size_t i = 0; i < COUNT_OF(fixes); i++)
        if (text_starts_with(problem, fixes[i].problem))
            return &fixes[i];
    return NULL;
}

static Place place_of_byte(Bytes source, const char *file, size_t offset)
{
    const char *bytes = source.data;
    Place place = {.file = file, .line = 1, .column = 1};
    for (size_t i = 0; i < size_min(offset, source.size); i++) {
        if (bytes[i] == '\n') {
            place.line++;
            place.column = 1;
        } else {
            place.column++;
        }
    }
    return place;
}

/* The first character of a line that is not a space, or a zero. */
static char first_of_line(Bytes source, size_t line)
{
    const char *at = source.data, *end = at + source.size;
    for (; at < end && line; at++)
        if (*at == '\n')
            line--;
    while (at < end && (*at == ' ' || *at == '\0')) /* zeros are halves of UTF-16 characters */
        at++;
    if (at == end)
        return '\0';
    return *at;
}

void syntax_error_explain(const yaml_parser_t *yaml, Bytes source, const char *file, Error *error)
{
    if (yaml->error == YAML_MEMORY_ERROR || !yaml->problem)
        memory_exhausted();
    Place place = place_of_mark(file, yaml->problem_mark);
    const SyntaxFix *known = find_fix(yaml->problem);
    if (yaml->error == YAML_READER_ERROR) {
        error_set_at(error, place_of_byte(source, file, yaml->problem_offset),
                     "this is not text in UTF-8 (%s); a spec is a YAML file, saved as UTF-8",
                     yaml->problem);
    } else if (first_of_line(source, yaml->problem_mark.line) == '\t') {
        error_set_at(error, place, "this line is indented with a tab; use spaces");
    } else if (first_of_line(source, yaml->problem_mark.line) == '`') {
        error_set_at(error, place, "this line is Markdown's fence around a spec; remove it");
    } else if (known) {
        if (known->at_context)
            place = place_of_mark(file, yaml->context_mark);
        error_set_at(error, place, "invalid YAML (%s); %s", yaml->problem, known->fix);
    } else {
        error_set_at(error, place, "invalid YAML: %s", yaml->problem);
        if (yaml->context)
            error_append(error, " (%s, from line %zu)", yaml->context, yaml->context_mark.line + 1);
    }
}
