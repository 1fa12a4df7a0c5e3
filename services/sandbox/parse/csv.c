/* csv.c - Writes each row of a table with its columns' names, so that any passage reads alone. */
#include "services/sandbox/parse/parse.h"

#define SEPARATORS "\t;,|" /* of two that fit equally well, the rarer in prose wins */
#define EXCEL_HINT "sep="

enum { SAMPLE_ROWS = 100, MAX_COLUMNS = 16384 };

typedef struct {
    const char *at;
    char separator;
    int line;
} Scanner;

static bool read_quoted(Scanner *scanner, GString *cell, GError **error)
{
    int first_line = scanner->line;
    for (scanner->at++; *scanner->at; scanner->at++) {
        if (*scanner->at == '"' && *++scanner->at != '"')
            return true;
        scanner->line += *scanner->at == '\n';
        g_string_append_c(cell, *scanner->at == '\n' ? ' ' : *scanner->at);
    }
    return fail(error, APP_ERROR_INVALID, "The quotation mark on line %d is never closed.",
                first_line);
}

static char *read_cell(Scanner *scanner, GError **error)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    scanner->at += strspn(scanner->at, " ");
    if (*scanner->at == '"' && !read_quoted(scanner, cell, error))
        return NULL;
    size_t length = strcspn(scanner->at, (const char[]){ scanner->separator, '\n', '\0' });
    g_string_append_len(cell, scanner->at, (gssize)length);
    scanner->at += length;
    return g_strdup(g_strstrip(cell->str));
}

static GPtrArray *read_row(Scanner *scanner, GError **error)
{
    g_autoptr(GPtrArray) row = g_ptr_array_new_with_free_func(g_free);
    while (row->len < MAX_COLUMNS) {
        char *cell = read_cell(scanner, error);
        if (!cell)
            return NULL;
        g_ptr_array_add(row, cell);
        if (!*scanner->at || *scanner->at++ == '\n') {
            scanner->line++;
            return g_steal_pointer(&row);
        }
    }
    return fail_null(error, APP_ERROR_TOO_LARGE, "Line %d has more than %d columns.", scanner->line,
                     MAX_COLUMNS);
}

static unsigned count_filled(const GPtrArray *row)
{
    unsigned n = 0;
    for (unsigned i = 0; i < row->len; i++)
        n += *(const char *)row->pdata[i] != '\0';
    return n;
}

/* How the first rows look when they are split at one separator. */
typedef struct {
    unsigned n_alike; /* the most rows that have the same number of cells, above one */
    unsigned widest;  /* the most cells that one of those fills */
} Fit;

static Fit measure(Scanner scanner)
{
    unsigned lengths[SAMPLE_ROWS];
    unsigned filled[SAMPLE_ROWS];
    size_t n_rows = 0;
    while (*scanner.at && n_rows < SAMPLE_ROWS) {
        g_autoptr(GPtrArray) row = read_row(&scanner, NULL);
        if (!row)
            break;
        lengths[n_rows] = row->len;
        filled[n_rows] = count_filled(row);
        n_rows += row->len > 1 && filled[n_rows] > 0;
    }

    Fit best = { 0 };
    for (size_t i = 0; i < n_rows; i++) {
        Fit fit = { 0 };
        for (size_t j = 0; j < n_rows; j++)
            if (lengths[j] == lengths[i])
                fit = (Fit){ fit.n_alike + 1, MAX(fit.widest, filled[j]) };
        if (fit.n_alike >= best.n_alike)
            best = fit;
    }
    return best;
}

static Fit choose_separator(Scanner *scanner)
{
    size_t hint = strlen(EXCEL_HINT);
    if (g_str_has_prefix(scanner->at, EXCEL_HINT) && scanner->at[hint] &&
        scanner->at[hint + 1] == '\n') {
        *scanner = (Scanner){ scanner->at + hint + 2, scanner->at[hint], 2 };
        return measure(*scanner);
    }

    Fit best = { 0 };
    for (const char *separator = SEPARATORS; *separator; separator++) {
        Fit fit = measure((Scanner){ scanner->at, *separator, 1 });
        if (fit.n_alike > best.n_alike ||
            (fit.n_alike == best.n_alike && fit.widest > best.widest)) {
            best = fit;
            scanner->separator = *separator;
        }
    }
    return best;
}

static void write_row(GString *text, const GPtrArray *row, const GPtrArray *header)
{
    const char *gap = text->len > 0 ? "\n\n" : "";
    for (unsigned i = 0; i < row->len; i++) {
        const char *cell = row->pdata[i];
        const char *name = header && i < header->len ? header->pdata[i] : "";
        if (*cell) {
            g_string_append_printf(text, "%s%s%s%s", gap, name, *name ? ": " : "", cell);
            gap = " | ";
        }
    }
}

bool parse_csv(const char *table, GString *text, GError **error)
{
    Scanner scanner = { .at = table, .separator = ',', .line = 1 };
    const Fit fit = choose_separator(&scanner);
    g_autoptr(GPtrArray) header = NULL;
    while (*scanner.at && text->len <= PARSE_MAX_TEXT_BYTES) {
        g_autoptr(GPtrArray) row = read_row(&scanner, error);
        if (!row)
            return false;
        write_row(text, row, header);
        /* Titles and notes above the header are short, or fill few of the columns. */
        if (!header && row->len >= fit.widest && count_filled(row) > fit.widest / 2)
            header = g_steal_pointer(&row);
    }
    return true;
}
