#include "predict/lines/spellings.h"

#include <strings.h>

#include "base/text/float_text.h"

#define MAX_EXACT_INTEGER 0x1p53

static const char *const truths[] = {"false", "true"};

static const char *spell_real(MemoryPool *pool, double number, char decimal)
{
    if (number == floor(number) && fabs(number) < MAX_EXACT_INTEGER)
        return pool_printf(pool, "%lld", (long long)number);
    char *text = pool_text(pool, format_number(number).text), *point = strchr(text, '.');
    if (point)
        *point = decimal;
    return text;
}

/* Null unless it is a truth, or a number that a double tells from its neighbours. */
static const char *spell_value_of(MemoryPool *pool, const char *token, DecimalMark decimal)
{
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        if (strcasecmp(token, truths[i]) == 0)
            return truths[i];
    double number = cell_parse_number(bytes_of_text(token), decimal).value;
    return fabs(number) < MAX_EXACT_INTEGER ? spell_real(pool, number, decimal.symbol) : NULL;
}

static void add_spelling(MemoryPool *pool, Spellings *spellings, const char *value,
                         const char *token)
{
    if (name_table_add(pool, &spellings->by_value, value, spellings->count) == spellings->count)
        POOL_PUSH(pool, spellings->tokens, spellings->count, token);
}

/* Of several tokens with one value, the plainly spelled one wins, and then the first. */
static void learn_spellings(MemoryPool *pool, const List *tokens, DecimalMark decimal,
                            Spellings *spellings)
{
    for (size_t i = 0; i < tokens->count; i++)
        add_spelling(pool, spellings, LIST_AT(*tokens, char *, i), LIST_AT(*tokens, char *, i));
    for (size_t i = 0; i < tokens->count; i++) {
        const char *token = LIST_AT(*tokens, char *, i);
        const char *value = spell_value_of(pool, token, decimal);
        if (value)
            add_spelling(pool, spellings, value, token);
    }
}

const Spellings *spellings_of_columns(MemoryPool *pool, const SampleForm *form)
{
    const Network *network = form->network;
    Spellings *spellings = pool_alloc(pool, form->encoder->column_count, sizeof *spellings);
    for (size_t input = 0; input < network->model.input_count; input++) {
        const PortDecoding *entry =
            decoding_find(network->decoding, &network->objective.ports[input]);
        const size_t *columns = row_encoder_columns_of(form->encoder, input);
        for (size_t f = 0; entry->features && f < entry->features->count; f++) {
            const Feature *feature = &entry->features->items[f];
            Spellings *own = &spellings[columns[f]];
            learn_spellings(pool, &feature->vocabulary, form->dialect.decimal, own);
            learn_spellings(pool, &entry->options.missing, form->dialect.decimal, own);
        }
    }
    return spellings;
}

static const char *as_in_training(const Spellings *spellings, const char *value,
                                  const char *otherwise)
{
    size_t place = name_table_find(&spellings->by_value, value);
    return place == NAME_ABSENT ? otherwise : spellings->tokens[place];
}

const char *spellings_number(MemoryPool *pool, const Spellings *spellings, const json_t *value,
                             char decimal)
{
    const char *plain = json_is_integer(value)
                            ? pool_printf(pool, "%lld", (long long)json_integer_value(value))
                            : spell_real(pool, json_real_value(value), decimal);
    return as_in_training(spellings, plain, plain);
}

const char *spellings_truth(const Spellings *spellings, bool truth)
{
    return as_in_training(spellings, truths[truth], truth ? "1" : "0");
}
