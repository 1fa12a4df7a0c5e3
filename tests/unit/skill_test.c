#include "common/skill/skill.h"

#include "common/text.h"

static Skill *parse(const char *text, GError **error)
{
    return skill_parse(text, strlen(text), "Its Folder", error);
}

static void test_spellings(void)
{
    static const char *const texts[] = {
        "---\nname: pdf-tools\ndescription: \"Use when: asked\"\n---\nBody\n",
        (BYTE_ORDER_MARK
         "---\r\nname: pdf-tools\r\ndescription: 'Use when: asked'\r\n---\r\nBody\r\n"),
        "\n--- \nname: PDF_Tools\ndescription: >-\n  Use when:\n  asked\n---\t\nBody\n",
        "---\ndescription: |\n  Use when:\n  asked\nname: \"pdf-tools\" # its name\n---\nBody\n",
        "---\nname: pdf-tools\ndescription: Use when: asked\nhint: [a] [b]\n---\nBody\n",
        "---\nname: pdf-tools\ndescription: Use when:\n  asked\nmetadata:\n  name: x\n---\nBody\n",
        ("---\nmetadata: {name: a, description: [b]}\nallowed-tools:\n  - name\nname: pdf-tools\n"
         "description: \"Use when: asked\"\n---\nBody\n"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Skill) skill = parse(texts[i], &error);
        g_assert_no_error(error);
        g_assert_cmpstr(skill->name, ==, "pdf-tools");
        g_assert_cmpstr(skill->description, ==, "Use when: asked");
        g_assert_cmpstr(skill->body, ==, "Body\n");
        g_assert_true(skill->on_demand);
    }
    g_autoptr(Skill) bare = parse("---\ndescription: a\ndisable-model-invocation: True\n---", NULL);
    g_assert_cmpstr(bare->name, ==, "its-folder");
    g_assert_false(bare->on_demand);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { "", "must begin" },
        { "---\nname: a\n", "must begin" },
        { "---\n---\n", "`description`" },
        { "---\n- a\n---\n", "key: value" },
        { "---\nname: '!'\ndescription: a\n---\n", "`name`" },
        { "---\nname: &a b\ndescription: *a\n---\n", "alias" },
        { "---\nname: a\ndescription: \"b\n---\n", "not YAML" },
        { "---\na: [[[[[[[[[[[[[[[[[[[[b]]]]]]]]]]]]]]]]]]]]\n---\n", "deep" },
        { "---\nname: caf\xE9\n---\n", "UTF-8" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(cases[i][0], &error));
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_commands(void)
{
    static const char *const cases[][2] = {
        { "/plan", "plan" },       { " /Fix_Build\nit", "fix-build" },
        { "/résumé a", "résumé" }, { "/usr/bin", NULL },
        { "/ plan", NULL },        { "a /plan", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = skill_name_in_command(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static bool add_text(Bundle *bundle, const char *path, const char *text)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    return bundle_add(bundle, path, content, false, NULL);
}

static void test_outermost(void)
{
    g_autoptr(Bundle) bundle = bundle_new();
    add_text(bundle, "a/Skill.MD", "---\ndescription: a\n---\n");
    add_text(bundle, "a/example/SKILL.md", "No skill.");
    add_text(bundle, "a-b/notes", "");
    add_text(bundle, "a/.env", "KEY=mine");
    add_text(bundle, "__MACOSX/a/SKILL.md", "No skill.");
    g_assert_true(bundle_finish(bundle, NULL));

    g_autoptr(GPtrArray) skills = skills_find(bundle, NULL, NULL);
    g_assert_cmpuint(skills->len, ==, 1);
    const Skill *skill = skills->pdata[0];
    g_assert_cmpuint(skill->files->files->len, ==, 1);
    g_assert_nonnull(bundle_find(skill->files, "example/SKILL.md"));
}

/* Whatever paths are accepted stay inside, never clash, and survive packing. */
static void test_any_paths(void)
{
    static const char *const pieces[] = { "a", "b", "-", ".", "..", "/", "/", "\\", "c:" };
    for (int round = 0; round < 2000; round++) {
        g_autoptr(Bundle) bundle = bundle_new();
        for (int file = 0; file < 4; file++) {
            g_autoptr(GString) path = g_string_new(NULL);
            for (int n = g_test_rand_int_range(1, 6); n > 0; n--)
                g_string_append(path, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
            add_text(bundle, path->str, path->str);
        }
        if (!bundle_finish(bundle, NULL))
            continue;

        for (size_t i = 0; i < bundle->files->len; i++) {
            const BundleFile *file = bundle_file(bundle, i);
            g_autofree char *placed = g_canonicalize_filename(file->path, "/in");
            g_assert_true(g_str_has_prefix(placed, "/in/"));
            g_assert_cmpstr(placed + strlen("/in/"), ==, file->path);
            g_assert_true(bundle_find(bundle, file->path) == file);
            g_autoptr(Bundle) below = bundle_folder(bundle, file->path);
            g_assert_cmpuint(below->files->len, ==, 0);
        }
        g_autoptr(GBytes) packed = bundle_pack(bundle);
        g_autoptr(Bundle) unpacked = bundle_unpack(packed, NULL);
        g_autoptr(GBytes) again = bundle_pack(unpacked);
        g_assert_true(g_bytes_equal(packed, again));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/skill/spellings-agree", test_spellings);
    g_test_add_func("/skill/refusals-name-the-cause", test_refusals);
    g_test_add_func("/skill/commands", test_commands);
    g_test_add_func("/skill/outermost-folder-counts", test_outermost);
    g_test_add_func("/bundle/any-paths", test_any_paths);
    return g_test_run();
}
