/* From an OpenAPI document and a command line to a request, and to help. */
#include "cli/args.h"
#include "cli/call.h"
#include "cli/field.h"
#include "cli/help.h"
#include "cli/status.h"
#include "cli/suggest.h"

static const char document[] =
    "nests_line-up PATCH /api/nests/{id}\t{"
    "  'summary': 'Line a nest', 'x-access': 'member',"
    "  'parameters': ["
    "    {'name': 'id', 'in': 'path', 'required': true, 'schema': {'type': 'string'}},"
    "    {'name': 'q', 'in': 'query', 'schema': {'type': 'string'}},"
    "    {'name': 'limit', 'in': 'query', 'description': 'How many.',"
    "     'schema': {'type': 'integer', 'default': 50, 'maximum': 200}}],"
    "  'requestBody': {'content': {'application/json': {'schema': {'$ref': '#/x/Nest'}}}}}\n"
    "#/x/Nest\t{'required': ['name'], 'properties': {"
    "  'name': {'type': 'string'},"
    "  'base_url': {'type': ['string', 'null']},"
    "  'key': {'type': 'string', 'format': 'password'},"
    "  'size': {'type': 'string', 'enum': ['small', 'large']},"
    "  'price': {'type': 'number'},"
    "  'warm': {'type': 'boolean'},"
    "  'tags': {'type': 'array', 'items': {'type': 'string'}},"
    "  'eggs': {'type': 'array', 'items': {'type': 'object', 'properties': {'n': {}}}}}}\n";

static const Command *command;

static char *double_quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static char *read_fake_file(const Field *field G_GNUC_UNUSED, const char *path,
                            GError **error G_GNUC_UNUSED)
{
    return g_strdup_printf("{\"from\":\"%s\"}", path);
}

static Args *parse(const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    return args_parse(command, words, read_fake_file, error);
}

static void assert_body(const char *line, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = parse(line, &error);
    g_assert_no_error(error);
    g_autofree char *body = json_format(args->in[IN_BODY]);
    g_assert_cmpstr(g_strdelimit(body, "\"", '\''), ==, expected);
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        g_error("`%s` is not in: %s", part, text);
}

static void assert_refused(const char *line, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = parse(line, &error);
    g_autofree char *target = args ? call_target(command->operation, args, &error) : NULL;
    g_assert_null(target);
    g_assert_cmpint(status_of(error), ==, STATUS_USAGE);
    assert_holds(error->message, cause);
}

static void test_types(void)
{
    assert_body("--name 12 --price=1.5 --warm --size LARGE",
                "{'name':'12','price':1.5,'warm':true,'size':'large'}");
    assert_body("1 --warm Ann", "{'warm':true,'name':'Ann'}");
    assert_body("--no-warm --base_url=a=b", "{'warm':false,'base_url':'a=b'}");
    assert_body("--warm=false --name --price", "{'warm':false,'name':'--price'}");
}

static void test_null(void)
{
    assert_body("--base-url null --name null", "{'base_url':null,'name':'null'}");
}

static void test_lists(void)
{
    assert_body("--tags a --tags b,c", "{'tags':['a','b,c']}");
    assert_body("--tags [] --eggs []", "{'tags':[],'eggs':[]}");
    assert_body("--eggs '{\"n\":1}' --eggs '[{\"n\":2},{}]'", "{'eggs':[{'n':1},{'n':2},{}]}");
}

static void test_files(void)
{
    assert_body("--eggs @a --eggs - --eggs-file b",
                "{'eggs':[{'from':'a'},{'from':'-'},{'from':'b'}]}");
    assert_body("--key -", "{'key':'{\\'from\\':\\'-\\'}'}");
    assert_body("--name @ann --base-url - --key @k", "{'name':'@ann','base_url':'-','key':'@k'}");
}

static void test_refusals(void)
{
    assert_refused("--nmae=x", "There is no flag --nmae. Did you mean `--name`?");
    assert_refused("--name", "--name needs a value");
    assert_refused("--name a --name b", "--name is given twice");
    assert_refused("--limit 1.5", "--limit: `1.5` is not a whole number");
    assert_refused("--price 1,5", "not a number");
    assert_refused("--price nan", "not a number");
    assert_refused("--size huge", "not one of small, large");
    assert_refused("--warm=perhaps", "neither true nor false");
    assert_refused("--no-warm=true", "takes no value");
    assert_refused("--eggs {", "--eggs: Invalid JSON");
    assert_refused("--name \xFF", "not UTF-8");
    assert_refused("a b c", "Unexpected argument `c`");
}

static void test_target(void)
{
    g_autoptr(Args) args = parse("--q 'a&b ü' --limit 3 -- '-x?y'", NULL);
    g_autofree char *target = call_target(command->operation, args, NULL);
    g_assert_cmpstr(target, ==, "/api/nests/-x%3Fy?q=a%26b%20%C3%BC&limit=3");

    assert_refused("''", "not a valid id");
    assert_refused("..", "not a valid id");
    assert_refused("a/b", "not a valid id");
}

static void test_missing(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = parse("--warm", NULL);
    g_assert_false(args_complete(command, args, &error));
    assert_holds(error->message, "Missing ID, --name.");
}

static void test_help(void)
{
    g_assert_true(args_want_help(command, (char *[]){ "--warm", "--help", NULL }));
    g_assert_false(args_want_help(command, (char *[]){ "--name", "--help", NULL }));

    g_autofree char *help = help_command(command);
    assert_holds(help, "Usage: covey nests line-up ID --name TEXT [FLAGS]");
    assert_holds(help, "How many. (default: 50, at most 200)");
    assert_holds(help, "One of: small, large.");
    assert_holds(help, "The nest's id.");
    assert_holds(help, "An object with: n. (repeatable)");
}

static void assert_suggests(const char *typed, const char *expected)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "providers");
    g_ptr_array_add(words, "list");
    g_ptr_array_add(words, "get");
    g_autofree char *guess = suggest(typed, words);
    g_assert_cmpstr(guess, ==, expected);
}

static void test_suggestions(void)
{
    assert_suggests("lsit", " Did you mean `list`?");
    assert_suggests("LIST", " Did you mean `list`?");
    assert_suggests("prov", " Did you mean `providers`?");
    assert_suggests("remove", "");
    assert_suggests("", "");
}

/* A field called "data", say, would hide the option of that name. */
static void test_real_names_do_not_clash(void)
{
    const Spec *spec = spec_built_in();
    g_assert_cmpuint(spec->operations->len, >, 0);
    for (guint i = 0; i < spec->operations->len; i++) {
        const Command *real = &spec_operation(spec, i)->command;
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_add(seen, g_strdup("--help"));
        for (size_t j = 0; j < real->n_fields; j++)
            if (!g_hash_table_add(seen, field_spelling(&real->fields[j])))
                g_error("%s has two fields called %s", real->name, real->fields[j].name);
    }
}

int main(int argc, char **argv)
{
    g_autofree char *text = double_quoted(document);
    g_autoptr(Spec) spec = spec_parse(text);
    command = &spec_find(spec, "nests", "line-up")->command;

    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cli/args/flags-take-their-schemas-types", test_types);
    g_test_add_func("/cli/args/null-clears-only-what-may-be-null", test_null);
    g_test_add_func("/cli/args/lists-grow-by-repetition", test_lists);
    g_test_add_func("/cli/args/text-is-never-taken-for-a-file", test_files);
    g_test_add_func("/cli/args/refusals-name-their-cause", test_refusals);
    g_test_add_func("/cli/args/values-cannot-change-the-path", test_target);
    g_test_add_func("/cli/args/everything-missing-is-named", test_missing);
    g_test_add_func("/cli/args/help-comes-from-the-schema", test_help);
    g_test_add_func("/cli/args/only-close-words-are-suggested", test_suggestions);
    g_test_add_func("/cli/args/real-names-do-not-clash", test_real_names_do_not_clash);
    return g_test_run();
}
