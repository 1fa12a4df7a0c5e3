#include "services/chat/web/scrubber.h"

#include "services/chat/web/escape.h"
#include "services/chat/web/sieve.h"

#include <stdbool.h>
#include <stdint.h>

/* One way of writing a value. */
typedef struct {
    char *text;
    guint secret;       /* its place in names, from 1 */
    bool shares_before; /* in base64, the character before or after holds some of its bits */
    bool shares_after;
} Form;

struct Scrubber {
    GPtrArray *names;
    GArray *forms;
};

/* The bytes with one kind of escape undone. */
typedef struct {
    GString *bytes;
    uint32_t *sources; /* where each byte, and then the end, stood in the original */
} View;

static void form_clear(void *form)
{
    g_free(((Form *)form)->text);
}

Scrubber *scrubber_new(void)
{
    Scrubber *scrubber = g_new(Scrubber, 1);
    scrubber->names = g_ptr_array_new_with_free_func(g_free);
    scrubber->forms = g_array_new(false, false, sizeof(Form));
    g_array_set_clear_func(scrubber->forms, form_clear);
    return scrubber;
}

void scrubber_free(Scrubber *scrubber)
{
    g_ptr_array_unref(scrubber->names);
    g_array_unref(scrubber->forms);
    g_free(scrubber);
}

/* Adds a form of the newest secret, and takes its text. Most values need no escapes, so their
 * forms repeat. */
static void add_form(Scrubber *scrubber, Form form)
{
    GArray *forms = scrubber->forms;
    if (!*form.text || (forms->len > 0 &&
                        g_str_equal(g_array_index(forms, Form, forms->len - 1).text, form.text))) {
        form_clear(&form);
        return;
    }
    form.secret = scrubber->names->len;
    g_array_append_val(forms, form);
}

/* After skew other bytes, as in "user:VALUE". Only the characters that the value alone decides
 * can be searched for. */
static void add_base64(Scrubber *scrubber, const char *value, size_t skew)
{
    g_autofree char *shifted = g_strdup_printf("%*s%s", (int)skew, "", value);
    size_t length = strlen(shifted);
    g_autofree char *encoded = g_base64_encode((const guchar *)shifted, length);
    size_t start = (skew * 8 + 5) / 6;
    size_t end = MAX(start, length * 8 / 6);

    Form form = { .shares_before = skew > 0, .shares_after = length % 3 != 0 };
    form.text = g_strndup(encoded + start, end - start);
    add_form(scrubber, form);

    g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
    form.text = g_strndup(encoded + start, end - start);
    add_form(scrubber, form);
}

void scrubber_add(Scrubber *scrubber, const char *name, const char *value)
{
    g_ptr_array_add(scrubber->names, g_strdup(name));
    add_form(scrubber, (Form){ .text = g_strdup(value) });
    add_form(scrubber, (Form){ .text = g_strdelimit(g_strdup(value), " ", '+') });
    add_form(scrubber, (Form){ .text = escape_write(ESCAPE_JSON, value) });
    add_form(scrubber, (Form){ .text = escape_write(ESCAPE_URL, value) });
    /* Some servers read a header's bytes as Latin-1. */
    add_form(scrubber,
             (Form){ .text = g_convert(value, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL) });
    for (size_t skew = 0; skew < 3; skew++)
        add_base64(scrubber, value, skew);
}

/* No escape is shorter than what it stands for, so sources never needs more room than original. */
static void view_fill(View *view, const GString *original, Escape kind)
{
    g_string_truncate(view->bytes, 0);
    for (size_t at = 0; at < original->len;) {
        size_t first = view->bytes->len;
        size_t length = escape_read(kind, original->str + at, view->bytes);
        if (length == 0)
            g_string_append_c(view->bytes, original->str[at]);
        for (size_t i = first; i < view->bytes->len; i++)
            view->sources[i] = (uint32_t)at;
        at += MAX(length, 1);
    }
    view->sources[view->bytes->len] = (uint32_t)original->len;
}

static bool is_base64(char c)
{
    return g_ascii_isalnum(c) || c == '+' || c == '/' || c == '-' || c == '_';
}

static void mark_form(const View *view, const Form *form, guint16 *marks)
{
    const char *bytes = view->bytes->str;
    size_t length = strlen(form->text);
    size_t from = 0;
    const char *found = NULL;
    while ((found = memmem(bytes + from, view->bytes->len - from, form->text, length))) {
        size_t start = (size_t)(found - bytes);
        size_t end = from = start + length;
        if (form->shares_before && start > 0 && is_base64(bytes[start - 1]))
            start--;
        if (form->shares_after && is_base64(bytes[end]))
            end++;
        for (size_t i = view->sources[start]; i < view->sources[end]; i++)
            marks[i] = (guint16)form->secret;
    }
}

/* Returns, for each byte, the secret that it is part of, or 0. Marking before replacing leaves
 * nothing of values that overlap. */
static guint16 *mark(const Scrubber *scrubber, const GString *original)
{
    g_autoptr(GString) bytes = g_string_sized_new(original->len);
    g_autofree uint32_t *sources = g_new0(uint32_t, original->len + 1);
    View view = { bytes, sources };
    guint16 *marks = g_new0(guint16, original->len);

    for (Escape kind = ESCAPE_NONE; kind < N_ESCAPES; kind++) {
        view_fill(&view, original, kind);
        if (kind != ESCAPE_NONE && bytes->len == original->len)
            continue;
        g_autoptr(Sieve) sieve = sieve_new(bytes);
        for (guint i = 0; i < scrubber->forms->len; i++) {
            const Form *form = &g_array_index(scrubber->forms, Form, i);
            if (sieve_may_hold(sieve, form->text))
                mark_form(&view, form, marks);
        }
    }
    return marks;
}

void scrubber_apply(const Scrubber *scrubber, GString *bytes)
{
    if (scrubber->forms->len == 0)
        return;

    g_autoptr(GString) original = g_string_new_len(bytes->str, (gssize)bytes->len);
    g_autofree guint16 *marks = mark(scrubber, original);
    g_string_truncate(bytes, 0);
    for (size_t i = 0; i < original->len; i++) {
        if (marks[i] == 0)
            g_string_append_c(bytes, original->str[i]);
        else if (i == 0 || marks[i] != marks[i - 1])
            g_string_append_printf(bytes, "[secret %s]",
                                   (char *)scrubber->names->pdata[marks[i] - 1]);
    }
}
