/* Shapes, validation, query strings and cookies. */
#include "common/api/query.h"
#include "common/api/shape.h"
#include "common/api/validate.h"

static const Shape example = {
    .fields = FIELDS(
        { "name", FIELD_LINE, .max = 4 }, { "id", FIELD_ID, .optional = true },
        { "email", FIELD_EMAIL, .optional = true },
        { "mode", FIELD_TEXT, .choices = "on off", .fallback = "\"on\"" },
        { "size", FIELD_INTEGER, .optional = true, .nullable = true, .min = 1, .max = 9 },
        { "all", FIELD_BOOLEAN, .optional = true }, { "limit", FIELD_INTEGER, .optional = true },
        { "parts", FIELD_RECORD, .optional = true, .list = true, .max_items = 2,
          .shape = SHAPE({ "price", FIELD_NUMBER, .max = 10 }) }),
};

/* The checked value, or the complaint. Single quotes stand for double ones. */
static void check(json_t *schema, const char *input, const char *expected)
{
    json_auto_t *owned = schema;
    g_autofree char *json = g_strdelimit(g_strdup(input), "'", '"');
    json_auto_t *value = json_parse(json, strlen(json), NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *result =
        validate(owned, value, &error) ? json_format(value) : g_strdup(error->message);
    g_assert_cmpstr(g_strdelimit(result, "\"", '\''), ==, expected);
}

static void test_good_input_gets_its_defaults(void)
{
    check(shape_schema(&example, NULL), "{'name':'漢字漢字','size':null,'parts':[{'price':2}]}",
          "{'name':'漢字漢字','size':null,'parts':[{'price':2}],'mode':'on'}");
}

static void test_a_patch_needs_nothing_and_gets_no_defaults(void)
{
    check(shape_patch_schema(&example, NULL), "{'id':'0A000000-0000-0000-0000-00000000000F'}",
          "{'id':'0a000000-0000-0000-0000-00000000000f'}");
}

static void test_bad_input_is_named(void)
{
    static const char *const cases[][2] = {
        { "[]", "The input must be an object." },
        { "{}", "name is required." },
        { "{'name':null}", "name must be a string." },
        { "{'name':'short'}", "name must be at most 4 characters long." },
        { "{'name':' '}", "name must be one line of text, and not blank." },
        { "{'name':'a\\nb'}", "name must be one line of text, and not blank." },
        { "{'nmae':'a'}", "nmae is not a field that this takes." },
        { "{'id':'7'}", "id must be an id." },
        { "{'email':'a@'}", "email must be an email address." },
        { "{'mode':'ON'}", "mode must be one of ['on','off']." },
        { "{'size':1.5}", "size must be an integer." },
        { "{'size':0}", "size must be at least 1." },
        { "{'parts':[{},{},{}]}", "parts must be at most 2 items long." },
        { "{'parts':[{'price':1},{'price':-1}]}", "parts[1].price must be at least 0." },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(shape_schema(&example, NULL), cases[i][0], cases[i][1]);
}

static void check_query(const char *query, const char *expected)
{
    json_auto_t *schema = shape_schema(&example, NULL);
    json_auto_t *fields = query_parse(query, schema, NULL);
    g_autofree char *result = fields ? g_strdelimit(json_format(fields), "\"", '\'') : NULL;
    g_assert_cmpstr(result, ==, expected);
}

static void test_a_query_is_typed_by_its_schema(void)
{
    check_query("name=7&limit=7&all=true", "{'name':'7','limit':7,'all':true}");
    check_query("limit=many&&mode=&all", "{'limit':'many'}");
    check_query("name=a+%2B%3D%00=", "{'name':'a +=\xEF\xBF\xBD='}");
    check_query("name=%z", NULL);
}

static void test_a_cookie_is_found_by_its_whole_name(void)
{
    g_autofree char *found = cookie_find("xa=1; a; a=2=3 ;b=4", "a");
    g_assert_cmpstr(found, ==, "2=3");
    g_assert_null(cookie_find("ab=1", "a"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/good-input-gets-its-defaults", test_good_input_gets_its_defaults);
    g_test_add_func("/input/a-patch-needs-nothing-and-gets-no-defaults",
                    test_a_patch_needs_nothing_and_gets_no_defaults);
    g_test_add_func("/input/bad-input-is-named", test_bad_input_is_named);
    g_test_add_func("/input/a-query-is-typed-by-its-schema", test_a_query_is_typed_by_its_schema);
    g_test_add_func("/input/a-cookie-is-found-by-its-whole-name",
                    test_a_cookie_is_found_by_its_whole_name);
    return g_test_run();
}
