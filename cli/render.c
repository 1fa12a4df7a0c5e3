#include "cli/render.h"

#include "cli/terminal.h"
#include "common/money/price.h"
#include "common/text.h"

#include <math.h>

#define NOTHING "-"
#define INDENT "  "

enum { GAP = 2, MIN_CUT_WIDTH = 12, MIN_COLUMNS = 3 };

typedef struct {
    const char *name;
    GPtrArray *cells; /* the heading, then one for each row */
    size_t width;
} Column;

/* ---- Values ---- */

static bool is_time(const char *name)
{
    return g_str_has_suffix(name, "_at") ||
           g_strv_contains((const char *const[]){ "at", "time", "since", "from", "to", NULL },
                           name);
}

static void append_text(GString *out, const char *name, const char *text)
{
    g_autoptr(GDateTime) time = is_time(name) ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    g_autoptr(GDateTime) local = time ? g_date_time_to_local(time) : NULL;
    g_autofree char *shown = local ? g_date_time_format(local, "%F %R") : NULL;
    g_string_append(out, shown ? shown : text);
}

/* Inside a cell, a record goes by its name or its id. */
static const char *label_of(const json_t *record)
{
    const char *name = json_get_text(record, "name");
    return name ? name : json_get_text(record, "id");
}

static bool is_money(const char *name, const json_t *value)
{
    double usd = json_number_value(value);
    return json_is_number(value) && usd >= 0 && usd < (double)(G_MAXINT64 / NANO_PER_USD) &&
           (g_str_equal(name, "usd") || g_str_has_suffix(name, "_usd"));
}

static bool is_edge(const char *name, const json_t *list)
{
    return g_str_equal(name, "topology") && json_string_value(json_array_get(list, 0));
}

static void append_value(GString *out, const char *name, const json_t *value)
{
    if (is_money(name, value)) {
        g_autofree char *text = money_format(llround(json_number_value(value) * NANO_PER_USD));
        g_string_append(out, text);
    } else if (json_is_integer(value) && g_str_has_suffix(name, "_bytes")) {
        g_autofree char *text = g_format_size((guint64)json_integer_value(value));
        g_string_append(out, text);
    } else if (json_is_string(value)) {
        append_text(out, name, json_string_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(out, json_is_true(value) ? "yes" : "no");
    } else if (json_is_real(value)) {
        g_string_append_printf(out, "%g", json_real_value(value));
    } else if (json_is_array(value)) {
        const char *joint = is_edge(name, value) ? " → " : ", ";
        for (size_t i = 0; i < json_array_size(value); i++)
            append_value(g_string_append(out, i > 0 ? joint : ""), name, json_array_get(value, i));
    } else if (label_of(value)) {
        g_string_append(out, label_of(value));
    } else if (value && !json_is_null(value)) {
        json_append(out, value);
    }
}

static char *format_value(const char *name, const json_t *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_value(text, name, value);
    return text_is_blank(text->str) ? g_strdup(NOTHING) : terminal_clean(text->str, text->len);
}

static char *one_line(const char *text)
{
    return text_summary(text, G_MAXSIZE - 1);
}

static void end_line(GString *out)
{
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

/* ---- Tables ---- */

static void add_cell(Column *column, const char *text)
{
    char *cell = one_line(text);
    size_t width = terminal_width(cell);
    g_ptr_array_add(column->cells, cell);
    column->width = MAX(column->width, width);
}

static void add_column(GArray *columns, const char *name, const json_t *items)
{
    Column column = { .name = name, .cells = g_ptr_array_new_with_free_func(g_free) };
    g_autofree char *heading = g_ascii_strup(name, -1);
    add_cell(&column, heading);
    for (size_t i = 0; i < json_array_size(items); i++) {
        g_autofree char *text = format_value(name, json_object_get(json_array_get(items, i), name));
        add_cell(&column, text);
    }
    g_array_append_val(columns, column);
}

static void column_clear(void *column)
{
    g_ptr_array_unref(((Column *)column)->cells);
}

static GArray *make_columns(const json_t *items, const json_t *names)
{
    GArray *columns = g_array_new(false, false, sizeof(Column));
    g_array_set_clear_func(columns, column_clear);

    for (size_t i = 0; i < json_array_size(names); i++)
        add_column(columns, json_string_value(json_array_get(names, i)), items);
    json_t *sample = names ? NULL : json_array_get(items, 0);
    for (void *at = json_object_iter(sample); at; at = json_object_iter_next(sample, at))
        add_column(columns, json_object_iter_key(at), items);
    return columns;
}

/* Part of an id or a time is of no use. */
static bool may_cut(const Column *column)
{
    return !g_str_equal(column->name, "id") && !g_str_has_suffix(column->name, "_id") &&
           !g_str_has_suffix(column->name, "_at");
}

static size_t capped_width(const Column *column, size_t cap)
{
    return may_cut(column) ? MIN(column->width, cap) : column->width;
}

static size_t row_width(const GArray *columns, size_t cap)
{
    size_t width = 0;
    for (guint i = 0; i < columns->len; i++)
        width += (i > 0 ? GAP : 0) + capped_width(&g_array_index(columns, Column, i), cap);
    return width;
}

/* The widest that a cell may be if rows are to fit. */
static size_t find_cap(const GArray *columns, size_t width)
{
    if (width == 0)
        return G_MAXSIZE;
    size_t cap = MAX(width, MIN_CUT_WIDTH);
    while (cap > MIN_CUT_WIDTH && row_width(columns, cap) > width)
        cap--;
    return cap;
}

static void drop_what_cannot_fit(GArray *columns, size_t width)
{
    while (width > 0 && columns->len > MIN_COLUMNS && row_width(columns, MIN_CUT_WIDTH) > width)
        g_array_remove_index(columns, columns->len - 1);
}

char *render_table(const json_t *items, const json_t *column_names, size_t width)
{
    g_autoptr(GArray) columns = make_columns(items, column_names);
    drop_what_cannot_fit(columns, width);
    size_t cap = find_cap(columns, width);
    GString *out = g_string_new(NULL);

    for (size_t row = 0; columns->len > 0 && row <= json_array_size(items); row++) {
        for (guint i = 0; i < columns->len; i++) {
            const Column *column = &g_array_index(columns, Column, i);
            terminal_append_fitted(out, column->cells->pdata[row], capped_width(column, cap));
            g_string_append_printf(out, "%*s", GAP, "");
        }
        end_line(out);
    }
    return g_string_free(out, false);
}

/* ---- Records ---- */

/* Continues the current line with text, indenting its later lines. */
static void append_hanging(GString *out, const char *text, size_t indent)
{
    for (const char *at = text; *at; at++) {
        if (*at != '\n') {
            g_string_append_c(out, *at);
        } else if (at[1]) {
            end_line(out);
            g_string_append_printf(out, "%*s", (int)indent, "");
        }
    }
    end_line(out);
}

/* A table cuts long cells, and half of a remedy is of no use. */
static char *render_rows(const json_t *items, size_t width)
{
    g_autofree char *table = render_table(items, NULL, width);
    GString *out = g_string_new(table);
    for (size_t i = 0; width > 0 && i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        g_autofree char *record = json_get_text(item, "advice") ? render_record(item, width) : NULL;
        if (record)
            g_string_append_printf(out, "\n%s", record);
    }
    return g_string_free(out, false);
}

/* A list of one is shown as a record, which cuts nothing, but usage is a table however short. */
static char *render_nested(const char *name, const json_t *value, size_t width)
{
    size_t inner = width > strlen(INDENT) ? width - strlen(INDENT) : width;
    if (json_object_size(value) > 0)
        return render_record(value, inner);
    const json_t *first = json_array_get(value, 0);
    if (json_object_size(first) == 0)
        return NULL;
    bool as_record = json_array_size(value) == 1 && !g_str_equal(name, "groups");
    return as_record ? render_record(first, inner) : render_rows(value, inner);
}

static void append_member(GString *out, const char *name, const json_t *value, size_t name_width,
                          size_t width)
{
    g_autofree char *label = one_line(name);
    g_autofree char *nested = render_nested(name, value, width);
    if (nested) {
        g_string_append_printf(out, "%s:\n" INDENT, label);
        append_hanging(out, nested, strlen(INDENT));
        return;
    }
    g_autofree char *text = format_value(name, value);
    terminal_append_fitted(out, label, name_width + GAP);
    append_hanging(out, text, name_width + GAP);
}

char *render_record(const json_t *record, size_t width)
{
    json_t *members = (json_t *)record; /* Jansson's iterators are not const */
    size_t name_width = 0;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at))
        name_width = MAX(name_width, terminal_width(json_object_iter_key(at)));

    GString *out = g_string_new(NULL);
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at))
        append_member(out, json_object_iter_key(at), json_object_iter_value(at), name_width, width);
    return g_string_free(out, false);
}

/* ---- JSON ---- */

/* Seventeen digits would write 0.1 as 0.10000000000000001, so they are a last resort. */
static char *dump(const json_t *value, size_t flags)
{
    g_autofree char *text = json_dumps(value, flags | JSON_REAL_PRECISION(15));
    json_auto_t *read_back = json_loads(text, JSON_DECODE_ANY, NULL);
    return json_equal(read_back, value) ? g_steal_pointer(&text) : json_dumps(value, flags);
}

static void append_escape(GString *out, gunichar character)
{
    g_autofree gunichar2 *units = g_ucs4_to_utf16(&character, 1, NULL, NULL, NULL);
    for (const gunichar2 *unit = units; *unit; unit++)
        g_string_append_printf(out, "\\u%04X", *unit);
}

char *render_json(const json_t *value, bool indented)
{
    g_autofree char *text =
        dump(value, JSON_ENCODE_ANY | (indented ? JSON_INDENT(2) : JSON_COMPACT));
    GString *out = g_string_sized_new(strlen(text) + 1);

    /* Jansson escapes only the controls below the space; terminals also obey those after "~",
     * and hide or reorder text for the format characters. */
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_format = g_unichar_type(character) == G_UNICODE_FORMAT;
        if (is_format || (character > '~' && g_unichar_iscntrl(character)))
            append_escape(out, character);
        else
            g_string_append_unichar(out, character);
    }
    return g_string_free(g_string_append_c(out, '\n'), false);
}
