#include "services/sandbox/inside/code/tags.h"

#include "services/sandbox/inside/code/findings.h"
#include "services/sandbox/inside/files_program.h"

#include <fnmatch.h>

#define ANONYMOUS "@(__anon*|[aA]nonymous@(Function|Class|Object)*|anonFunc*)"

enum { MAX_OUTPUT_BYTES = 128 * 1024 * 1024, FILES_AT_ONCE = 250, NAME_CHARS = 200 };

static const char source_type[] =
    "--type-add=source:*.{c,h,C,H,cc,cpp,cxx,hh,hpp,hxx,cu,cs,clj,d,el,erl,ex,exs,f90,go,hs,java,jl,"
    "kt,lua,m,ml,php,pl,pm,proto,py,r,R,rb,rs,sh,sql,tcl,js,jsx,mjs,cjs,ts,tsx,mts,cts}";

/* Common macros that stand without a semicolon, and would swallow the declaration after them. */
static const char bare_macros[] =
    "G_DEFINE_AUTOPTR_CLEANUP_FUNC+,G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC+,G_DEFINE_AUTO_CLEANUP_FREE_FUNC+,"
    "G_DEFINE_TYPE+,G_DEFINE_QUARK+,G_DECLARE_FINAL_TYPE+,G_GNUC_PRINTF+,G_BEGIN_DECLS,__BEGIN_DECLS,"
    "__THROW,__nonnull+,Q_PROPERTY+";

/* JSX and regular expressions can throw the parser off for the rest of a file. These patterns find
 * the top-level declarations all the same, so most come twice. */
#define DECLARATION(keyword, kind)                                                                 \
    "--regex-TypeScript=/^(export )?(default )?(async )?" keyword                                  \
    " ([A-Za-z_$][A-Za-z0-9_$]*)[ (<:]/\\4/" kind "/"

/* A project's own .ctags.d is not obeyed. */
static const char *const ctags[] = {
    "ctags",
    "--quiet",
    "--options=NONE",
    "--output-format=json",
    "--fields=NFPnKsf",
    "--sort=no",
    "--kinds-C=+px",
    "--kinds-C++=+px",
    "--kinds-Python=-xiI",
    "--kinds-Go=-pP",
    "--kinds-Java=-p",
    "--map-TypeScript=+.tsx",
    "--map-TypeScript=+.mts",
    "--map-TypeScript=+.cts",
    "--map-JavaScript=+.cjs",
    DECLARATION("function", "f"),
    DECLARATION("const", "C"),
    DECLARATION("class", "c"),
    DECLARATION("interface", "i"),
    DECLARATION("type", "a"),
    "-I",
    bare_macros,
    "-o",
    "-",
    NULL,
};

static GString *run(GStrvBuilder *builder, int max_status, GError **error)
{
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const Program program = { (const char **)argv, .max_bytes = MAX_OUTPUT_BYTES,
                              .max_status = max_status };
    g_autoptr(GString) output = program_run(&program, error);
    if (output && output->len > MAX_OUTPUT_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE,
                         "There is too much code. Give a narrower path.");
    return g_steal_pointer(&output);
}

GString *tags_search(const char *top, const char **options, GError **error)
{
    g_autofree char *start = g_str_equal(top, ".") ? g_strdup(".") : g_strconcat("./", top, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, FILES_RIPGREP, "--null", "--no-messages", "--max-filesize=1M",
                            source_type, "--type=source", "--glob=!.git", "--glob=!node_modules",
                            NULL);
    g_strv_builder_addv(builder, options);
    g_strv_builder_add(builder, start);
    return run(builder, 2, error); /* it says 2 of a folder that has no source file */
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *tags_list_files(const char *top, const char **options, GError **error)
{
    g_autoptr(GString) found = tags_search(top, options, error);
    if (!found)
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = found->str; at < found->str + found->len; at += strlen(at) + 1)
        if (g_str_has_prefix(at, "./") && g_utf8_validate(at, -1, NULL))
            g_ptr_array_add(paths, g_strdup(at + 2));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static bool is_one_of(const char *text, const char *pattern)
{
    return text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The line on which it stands, or its start. */
static const char *line_of(const json_t *tag)
{
    const char *pattern = json_get_text(tag, "pattern") ?: "";
    return g_str_has_prefix(pattern, "/^") ? pattern + 2 : pattern;
}

/* In scripts, Ctags loses track of scopes, and takes an import for a declaration. */
static bool is_stray(const json_t *tag, bool is_script)
{
    bool is_value = is_one_of(json_get_text(tag, "kind"), "@(constant|variable|alias)");
    return is_one_of(json_get_text(tag, "scopeKind"), "@(function|method|generator|func)") ||
           is_one_of(json_get_text(tag, "name"), ANONYMOUS) ||
           (is_script && is_value && !json_has_text(tag, "scopeKind", "namespace") &&
            is_one_of(line_of(tag), "@([[:blank:]]*|import *|*= require\\(*)"));
}

static bool is_exported(const json_t *tag, const char *path, const char *name)
{
    if (g_str_has_suffix(path, ".go"))
        return g_unichar_isupper(g_utf8_get_char(name));
    return !json_get_bool(tag, "file") && *name != '_';
}

static json_t *describe(const json_t *tag)
{
    const char *path = json_get_text(tag, "path");
    const char *name = json_get_text(tag, "name");
    if (!name || !path || !g_str_has_prefix(path, "./"))
        return NULL;
    bool is_script = path_is_named(path, "*.?([cm])[jt]s?(x)");
    if (is_stray(tag, is_script))
        return NULL;

    const char *scope = json_get_text(tag, "scope");
    bool is_top = is_script ? !scope && !g_ascii_isspace(*line_of(tag))
                            : !scope || is_one_of(json_get_text(tag, "scopeKind"),
                                                  "@(package|namespace|module)");
    bool is_public =
        is_script ? g_str_has_prefix(line_of(tag), "export ") : is_exported(tag, path, name);
    return json_pack("{s:s, s:I, s:s, s:o, s:o?, s:b, s:b}", "path", path + 2, "line",
                     (json_int_t)json_get_int(tag, "line"), "kind",
                     json_get_text(tag, "kind") ?: "symbol", "name",
                     findings_text(name, NAME_CHARS), "parent",
                     scope && !strstr(scope, "__anon") ? findings_text(scope, NAME_CHARS) : NULL,
                     "is_top", is_top, "is_public", is_public);
}

static char *identify(const json_t *item)
{
    return g_strdup_printf("%d %s %s", (int)json_get_int(item, "line"), json_get_text(item, "name"),
                           json_get_text(item, "path"));
}

static void add_tags(json_t *tags, GString *output, const char *part)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *rest = NULL;
    for (char *line = strtok_r(output->str, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (part && !strcasestr(line, part))
            continue;
        json_auto_t *tag = json_parse(line, strlen(line), NULL);
        json_auto_t *item = describe(tag);
        if (item && (!part || strcasestr(json_get_text(item, "name"), part)) &&
            g_hash_table_add(seen, identify(item)))
            json_array_append(tags, item);
    }
}

json_t *tags_read(const GPtrArray *paths, const char *part, GError **error)
{
    g_autofree char *program = g_find_program_in_path(ctags[0]);
    if (!program)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "ctags is not installed in the sandbox. To install it, the server's "
                         "operator adds the Debian package universal-ctags.");
    json_auto_t *tags = json_array();
    const unsigned n_paths = MIN(paths->len, TAGS_MAX_FILES);
    for (unsigned first = 0; first < n_paths; first += FILES_AT_ONCE) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_strv_builder_addv(builder, (const char **)ctags);
        for (unsigned i = first; i < MIN(n_paths, first + FILES_AT_ONCE); i++) {
            g_autofree char *path = g_strconcat("./", paths->pdata[i], NULL);
            g_strv_builder_add(builder, path);
        }
        g_autoptr(GString) output = run(builder, 0, error);
        if (!output)
            return NULL;
        add_tags(tags, output, part);
    }
    return g_steal_pointer(&tags);
}
