#include "support/sandbox.h"

#include "cli/help/outline.h"

static const Tree *parse(Sandbox *box, const char *yaml)
{
    const Tree *tree = tree_parse(&box->pool, (Bytes){yaml, strlen(yaml)}, "test", &box->error);
    assert_non_null(tree);
    return tree;
}

static void check_fields(Sandbox *box, const char *owner, const Record *record)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        if (!field->help)
            error_set(&box->error, STATUS_USAGE, "%s.%s has no help", owner, field->name);
        void *value = pool_alloc(&box->pool, 1, record->size);
        if (field->fallback &&
            !field_read(&box->pool, field, parse(box, field->fallback), value, &box->error))
            error_prepend(&box->error, "%s refuses its own default: ", owner);
        assert_string_equal(box->error.message, "");
    }
}

static void every_field_has_help_and_accepts_its_default(void **state)
{
    Sandbox *box = *state;
    Outline outline = outline_make(&box->pool);
    assert_true(outline.section_count > 5 && outline.family_count > 5);
    for (size_t i = 0; i < outline.section_count; i++)
        check_fields(box, outline.sections[i].path, outline.sections[i].record);
    for (size_t i = 0; i < outline.family_count; i++) {
        const Family *family = outline.families[i];
        check_fields(box, family->noun, &family->common);
        for (const ComponentType *const *type = family->types; *type; type++)
            check_fields(box, (*type)->name, &(*type)->options);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_field_has_help_and_accepts_its_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
