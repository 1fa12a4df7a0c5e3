#include "services/sandbox/inside/code/importance.h"

#include "common/sandbox/languages.h"

enum { MAX_KEY_PARTS = 3 };

/* What a file is worth, counted in imports of it. */
static const double any_file = 1, entry_point = 4, each_level = 0.85, aside = 0.05;

static const char *const folder_modules[] = { "index", "__init__", "mod", NULL };
static const char *const entry_points[] = { "main", "__main__", "lib", "app", "cli", NULL };
static const char *const aside_folders[] = {
    "test",     "tests", "__tests__", "spec",        "testdata", "fixtures", "bench",     "benches",
    "examples", "docs",  "vendor",    "third_party", "deps",     "dist",     "generated", NULL,
};
static const char *const extensions[] = { "h",  "hh",  "hpp", "hxx", "js",  "jsx", "mjs", "cjs",
                                          "ts", "tsx", "mts", "rb",  "php", "sh",  NULL };

/* The files whose paths end alike share the imports of that ending. */
typedef struct {
    unsigned n_files;
    unsigned n_imports;
} Ending;

typedef struct {
    char *path;
    Ending *endings[MAX_KEY_PARTS];
    double base;
    double weight;
    double score;
} Candidate;

/* Those n parts of a name that come before `end`, as a key. Caller frees. */
static char *join_parts(char *const *parts, unsigned end, unsigned n)
{
    GString *key = g_string_new(NULL);
    for (unsigned i = end - n; i < end; i++)
        g_string_append(g_string_append_c(key, '/'), parts[i]);
    return g_string_free(key, false);
}

static bool is_aside(char *const *parts, unsigned n_parts)
{
    for (unsigned i = 0; i + 1 < n_parts; i++)
        if (parts[i][0] == '.' || g_strv_contains(aside_folders, parts[i]))
            return true;
    const char *name = parts[n_parts - 1];
    return g_str_has_prefix(name, "test_") || strstr(name, "_test.") || strstr(name, ".test.") ||
           strstr(name, ".spec.") || strstr(name, ".min.") || strstr(name, ".pb.");
}

static Candidate enter(GHashTable *endings, char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    unsigned n_parts = g_strv_length(parts);
    Candidate candidate = { path, .weight = is_aside(parts, n_parts) ? aside : 1 };
    for (unsigned i = 1; i < n_parts; i++)
        candidate.weight *= each_level;

    char *name = parts[n_parts - 1];
    name[strcspn(name, ".")] = '\0';
    candidate.base = g_strv_contains(entry_points, name) ? entry_point : any_file;
    if (path_is_named(path, "*.c?(c|pp|xx)")) /* it is a header that is included */
        return candidate;
    if (g_strv_contains(folder_modules, name) || g_str_has_suffix(path, ".go"))
        n_parts--;
    for (unsigned n = 1; n <= MIN(n_parts, MAX_KEY_PARTS); n++) {
        g_autofree char *key = join_parts(parts, n_parts, n);
        Ending *ending = g_hash_table_lookup(endings, key);
        if (!ending) {
            ending = g_new0(Ending, 1);
            g_hash_table_insert(endings, g_steal_pointer(&key), ending);
        }
        ending->n_files++;
        candidate.endings[n - 1] = ending;
    }
    return candidate;
}

static Ending *find_longest(GHashTable *endings, char *const *parts, unsigned end)
{
    for (unsigned n = MIN(end, MAX_KEY_PARTS); n > 0; n--) {
        g_autofree char *key = join_parts(parts, end, n);
        Ending *ending = g_hash_table_lookup(endings, key);
        if (ending)
            return ending;
    }
    return NULL;
}

static void count_import(GHashTable *endings, const char *name, unsigned times)
{
    g_auto(GStrv) split = g_strsplit_set(name, "/.:\\", -1);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (char **part = split; *part; part++)
        if (**part)
            g_ptr_array_add(parts, *part);
    unsigned end = parts->len;
    if (end > 1 && g_strv_contains(extensions, parts->pdata[end - 1]))
        end--;
    if (end > 1 && g_strv_contains(folder_modules, parts->pdata[end - 1]))
        end--;

    Ending *ending = find_longest(endings, (char **)parts->pdata, end);
    if (!ending && end > 1 && !strchr(name, '/')) /* it may name something in a module */
        ending = find_longest(endings, (char **)parts->pdata, end - 1);
    if (ending)
        ending->n_imports += times;
}

/* Most names are imported many times over, so each is looked up once. */
static void count_imports(GHashTable *endings, const char *imports)
{
    g_autofree char *lines = g_strdup(imports);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    char *rest = NULL;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        g_hash_table_insert(
            counts, line,
            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, line)) + 1));
    GHashTableIter names;
    g_hash_table_iter_init(&names, counts);
    for (void *name = NULL, *times = NULL; g_hash_table_iter_next(&names, &name, &times);)
        count_import(endings, name, GPOINTER_TO_UINT(times));
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    return (a->score < b->score) - (a->score > b->score) ?: strcmp(a->path, b->path);
}

void importance_sort(GPtrArray *paths, const char *imports)
{
    g_autoptr(GHashTable) endings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree Candidate *candidates = g_new(Candidate, paths->len + 1);
    for (unsigned i = 0; i < paths->len; i++)
        candidates[i] = enter(endings, paths->pdata[i]);
    count_imports(endings, imports);

    for (Candidate *each = candidates; each < candidates + paths->len; each++) {
        double worth = each->base;
        for (int n = 0; n < MAX_KEY_PARTS && each->endings[n]; n++)
            worth += (double)each->endings[n]->n_imports / each->endings[n]->n_files;
        each->score = worth * each->weight;
    }
    qsort(candidates, paths->len, sizeof *candidates, compare_candidates);
    for (unsigned i = 0; i < paths->len; i++)
        paths->pdata[i] = candidates[i].path;
}
