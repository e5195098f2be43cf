/* cnet schema: JSON Schema draft 7, which editors know best. It accepts all that the reader in
 * spec/field.c does; only the reader checks one field against another. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/help/outline.h"

/* What cnet reads as a number or a switch, though a YAML library may hand it over as text. */
#define DECIMAL "[-+]?[0-9_]*\\.?[0-9_]*([eE][-+]?[0-9]+)?"
#define NUMBER_PATTERN "^((?=.*[0-9])" DECIMAL "( */ *" DECIMAL ")?|[-+]?\\.?(inf|Inf|INF))$"
static const char *const switch_words[] = {"true", "True", "TRUE", "false", "False", "FALSE",
                                           "yes",  "Yes",  "YES",  "no",    "No",    "NO",
                                           "on",   "On",   "ON",   "off",   "Off",   "OFF"};

static json_t *field_schema(const Outline *outline, const Field *field);

static json_t *either(json_t *one, json_t *other)
{
    return json_pack("{s[oo]}", "anyOf", one, other);
}

/* Unlike anyOf, this lets a validator report the one branch that was meant. */
static json_t *branch(json_t *condition, json_t *then, json_t *otherwise)
{
    return json_pack("{so so so*}", "if", condition, "then", then, "else", otherwise);
}

static json_t *of_type(const char *type)
{
    return json_pack("{ss}", "type", type);
}

static json_t *reference_to(const char *name)
{
    ShortText pointer = short_printf("#/definitions/%s", name);
    for (char *at = pointer.text; *at; at++)
        if (*at == ' ')
            *at = '-';
    return json_pack("{ss}", "$ref", pointer.text);
}

static void define(json_t *definitions, const char *name, json_t *schema)
{
    json_t *pointer = reference_to(name);
    json_object_set_new(definitions, path_name(json_text_at(pointer, "$ref", name)), schema);
    json_decref(pointer);
}

static json_t *strings(const char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, json_string(*texts));
    return array;
}

static json_t *switch_schema(void)
{
    json_t *values = json_pack("[bb]", true, false);
    for (size_t i = 0; i < COUNT_OF(switch_words); i++)
        json_array_append_new(values, json_string(switch_words[i]));
    return json_pack("{so}", "enum", values);
}

static json_t *number_schema(Range range, bool whole)
{
    json_t *schema = json_pack("{s[ss] ss}", "type", whole ? "integer" : "number", "string",
                               "pattern", NUMBER_PATTERN);
    if (range.bounded && isfinite(range.min))
        json_object_set_new(schema, range.above_min ? "exclusiveMinimum" : "minimum",
                            json_real(range.min));
    if (range.bounded && isfinite(range.max))
        json_object_set_new(schema, range.below_max ? "exclusiveMaximum" : "maximum",
                            json_real(range.max));
    return schema;
}

/* One item stands for a list of one. */
static json_t *list_schema(json_t *item, json_t *array)
{
    json_object_set(array, "items", item);
    return branch(of_type("array"), array, item);
}

static json_t *extents_schema(Range range, int most)
{
    return list_schema(number_schema(range.bounded ? range : (Range)AT_LEAST(1), true),
                       json_pack("{si si}", "minItems", 1, "maxItems", most));
}

static json_t *map_schema(const Outline *outline, const Field *item)
{
    return json_pack("{ss so}", "type", "object", "additionalProperties",
                     field_schema(outline, item));
}

static json_t *each_schema(const Outline *outline, const Field *item)
{
    const char *shorthand = field_shorthand(item);
    json_t *is_one = either(json_pack("{s[s]}", "required", "type"),
                            json_pack("{s[s]}", "required", shorthand ? shorthand : "type"));
    return branch(json_pack("{ss so}", "type", "object", "not", is_one), map_schema(outline, item),
                  field_schema(outline, item));
}

static json_t *kind_schema(const Outline *outline, const Field *field)
{
    switch (field->kind) {
    case FIELD_BOOL:
        return reference_to("switch");
    case FIELD_INT:
    case FIELD_NUMBER:
        return number_schema(field->range, field->kind == FIELD_INT);
    case FIELD_TEXT:
        return json_pack("{s[sss]}", "type", "string", "number", "boolean");
    case FIELD_CHOICE:
        return json_pack("{so}", "enum", strings(field->choices));
    case FIELD_SHAPE:
    case FIELD_PAIR:
        return extents_schema(field->range, field->kind == FIELD_PAIR ? 2 : MAX_RANK);
    case FIELD_SINGLE:
        return extents_schema(field->range, 1);
    case FIELD_RECORD:
        return reference_to(outline_path(outline, field->record));
    case FIELD_COMPONENT:
        return reference_to(field->family->noun);
    case FIELD_LIST:
        return list_schema(field_schema(outline, field->item), json_object());
    case FIELD_MAP:
        return map_schema(outline, field->item);
    case FIELD_EACH:
        return each_schema(outline, field->item);
    default:
        return json_object();
    }
}

static json_t *field_schema(const Outline *outline, const Field *field)
{
    json_t *schema = kind_schema(outline, field);
    if (field_takes_null(field))
        schema = branch(of_type("null"), json_true(), schema);
    else if (json_object_get(schema, "$ref")) /* which hides whatever stands beside it */
        schema = json_pack("{s[o]}", "allOf", schema);
    if (field->help)
        json_object_set_new(
            schema, "description",
            json_sprintf("%s (%s)", field->help, outline_describe_field(outline, field, "")));
    return schema;
}

static json_t *closed_object(void)
{
    return json_pack("{ss s{} s[] sb}", "type", "object", "properties", "required",
                     "additionalProperties", false);
}

static void add_fields(const Outline *outline, const Record *record, json_t *object)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        json_object_set_new(json_object_get(object, "properties"), field->name,
                            field_schema(outline, field));
        if (!field->fallback)
            json_array_append_new(json_object_get(object, "required"), json_string(field->name));
    }
}

static json_t *shorthand_schema(const Outline *outline, const Record *record)
{
    const Field *field = record->fields;
    while (!text_equal(field->name, record->shorthand))
        field++;
    return field_schema(outline, field);
}

static json_t *record_schema(const Outline *outline, const Record *record)
{
    json_t *object = closed_object();
    add_fields(outline, record, object);
    if (!record->shorthand)
        return object;
    return branch(of_type("object"), object, shorthand_schema(outline, record));
}

/* Adds the type's names to `all`, and to `bare` too if it needs no option. */
static json_t *type_schema(const Outline *outline, const Family *family, const ComponentType *type,
                           json_t *all, json_t *bare)
{
    json_t *names = strings(component_aliases(outline->pool, type));
    json_array_insert_new(names, 0, json_string(type->name));
    json_t *object = closed_object();
    json_object_set_new(json_object_get(object, "properties"), "type",
                        json_pack("{ss}", "description", type->help));
    add_fields(outline, &type->options, object);
    add_fields(outline, &family->common, object);
    json_array_extend(all, names);
    if (!json_array_size(json_object_get(object, "required")))
        json_array_extend(bare, names);
    json_t *is_named = json_pack("{s{s{so}}}", "properties", "type", "enum", names);
    if (type != family->implied)
        json_object_set_new(is_named, "required", json_pack("[s]", "type"));
    return branch(is_named, object, NULL);
}

static json_t *family_schema(const Outline *outline, const Family *family)
{
    json_t *names = json_array(), *bare = json_array(), *types = json_array();
    for (const ComponentType *const *type = family->types; *type; type++)
        json_array_append_new(types, type_schema(outline, family, *type, names, bare));
    json_t *map = json_pack("{s{s{so}} so}", "properties", "type", "enum", names, "allOf", types);
    if (!family->implied)
        json_object_set_new(map, "required", json_pack("[s]", "type"));
    json_t *alone = json_array_size(bare) ? json_pack("{sO}", "enum", bare) : json_false();
    json_decref(bare);
    if (family->number)
        alone = either(shorthand_schema(outline, &family->number->options), alone);
    return branch(of_type("object"), map, alone);
}

/* Any layer takes the keys of a use, such as `repeat`. What a block takes only the reader knows, so
 * a model that has blocks may name any type that is no layer's. */
static void allow_blocks(json_t *definitions)
{
    json_t *layer = json_object_get(definitions, "layer");
    json_t *map = json_object_get(layer, "then"), *type;
    json_t *controls = json_pack("{so so so so}", "if", reference_to("switch"), "repeat",
                                 number_schema((Range)AT_LEAST(0), true), "first",
                                 of_type("object"), "each", of_type("object"));
    size_t index;
    json_array_foreach (json_object_get(map, "allOf"), index, type) {
        json_t *object = json_object_get(type, "then");
        json_object_update(json_object_get(object, "properties"), controls);
        /* `each` may give a required option. */
        json_t *required = json_pack("{sO}", "required", json_object_get(object, "required"));
        json_object_del(object, "required");
        json_object_update_new(
            object, branch(json_pack("{s[s]}", "required", "each"), json_true(), required));
    }
    json_decref(controls);

    json_t *names = json_object_get(json_object_get(map, "properties"), "type");
    json_t *is_layer = branch(of_type("object"), json_pack("{s{sO}}", "properties", "type", names),
                              json_incref(names));
    json_t *model = json_object_get(definitions, "model");
    json_t *layers = json_object_get(json_object_get(model, "properties"), "layers");
    json_t *plain = json_pack("{s{so}}", "properties", "layers", json_deep_copy(layers));
    json_object_update_new(
        layers, list_schema(branch(is_layer, reference_to("layer"), NULL), json_object()));
    json_t *has_blocks = either(json_pack("{s[s]}", "required", "blocks"),
                                json_pack("{s[s]}", "required", "import"));
    json_object_update_new(model, branch(has_blocks, json_true(), plain));
}

static bool schema(Invocation *call, const void *parsed, Error *error)
{
    (void)parsed;
    (void)error;
    Outline outline = outline_make(call->pool);
    json_t *definitions = json_object();
    define(definitions, "switch", switch_schema());
    for (size_t i = 1; i < outline.section_count; i++)
        if (outline.sections[i].first == i)
            define(definitions, outline.sections[i].path,
                   record_schema(&outline, outline.sections[i].record));
    for (size_t i = 0; i < outline.family_count; i++)
        define(definitions, outline.families[i]->noun,
               family_schema(&outline, outline.families[i]));
    allow_blocks(definitions);

    json_object_update_new(call->result, json_pack("{ss ss}", "$schema",
                                                   "http://json-schema.org/draft-07/schema#",
                                                   "title", "cnet spec"));
    json_object_update_new(call->result, record_schema(&outline, outline.sections[0].record));
    json_object_set_new(call->result, "definitions", definitions);
    if (!call->json) {
        Text text = {0};
        json_write(&text, call->result, 1);
        puts(text_get(&text));
        text_free(&text);
    }
    return true;
}

const Command schema_command = {
    .name = "schema",
    .summary = "print a JSON Schema with which editors complete and check specs",
    .run = schema,
};
