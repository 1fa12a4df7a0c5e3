#include "cli/args.h"

#include "cli/field.h"
#include "cli/input.h"
#include "cli/suggest.h"
#include "cli/terminal.h"
#include "common/error.h"

typedef enum { FORM_NONE, FORM_PLAIN, FORM_SHORT, FORM_NEGATED, FORM_FILE } Form;

/* A word that starts with a dash, understood. */
typedef struct {
    const Field *field;
    Form form;
    const char *value; /* what follows "=", or NULL */
} Flag;

typedef struct {
    const Command *command;
    char *const *next;
    ArgReader read;
    Args *args;
} Parser;

char *args_read_file(const Field *field, const char *path, GError **error)
{
    return field->type == FIELD_SECRET ? input_secret(path, field->name, error)
                                       : input_text(path, error);
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

static char *flag_name(const char *word)
{
    return g_strdelimit(g_strndup(word, strcspn(word, "=")), "_", '-');
}

static Form form_of(const Field *field, const char *name)
{
    g_autofree char *plain = field_spelling(field);
    if (field->positional)
        return FORM_NONE;
    if (g_str_equal(name, plain))
        return FORM_PLAIN;
    if (field->is_id && g_str_has_prefix(plain, name) &&
        (g_str_equal(plain + strlen(name), "-id") || g_str_equal(plain + strlen(name), "-ids")))
        return FORM_SHORT;
    if (field->type == FIELD_BOOLEAN) {
        bool negated = g_str_has_prefix(name, "--no-") &&
                       g_str_equal(name + strlen("--no-"), plain + strlen("--"));
        return negated ? FORM_NEGATED : FORM_NONE;
    }
    bool from_file = g_str_has_prefix(name, plain) && g_str_equal(name + strlen(plain), "-file");
    return from_file && field->type != FIELD_FILE ? FORM_FILE : FORM_NONE;
}

/* A field's own name wins over a form of another's. */
static Flag find_flag(const Command *command, const char *word)
{
    g_autofree char *name = flag_name(word);
    const char *equals = strchr(word, '=');
    Flag flag = { .value = equals ? equals + 1 : NULL };

    for (size_t i = 0; i < command->n_fields && flag.form != FORM_PLAIN; i++) {
        Form form = form_of(&command->fields[i], name);
        if (form != FORM_NONE) {
            flag.field = &command->fields[i];
            flag.form = form;
        }
    }
    return flag;
}

static bool takes_next_word(const Flag *flag)
{
    return flag->field && flag->field->type != FIELD_BOOLEAN && !flag->value;
}

static bool refuse_flag(const Command *command, const char *word, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < command->n_fields; i++)
        if (!command->fields[i].positional)
            g_ptr_array_add(known, field_spelling(&command->fields[i]));
    g_ptr_array_add(known, g_strdup("--help"));

    g_autofree char *name = flag_name(word);
    g_autofree char *guess = suggest(name, known);
    return fail(error, APP_ERROR_INVALID, "There is no flag %s.%s", name, guess);
}

/* The file that holds the flag's value, or NULL if the value stands for itself. */
static const char *source_of(const Flag *flag)
{
    FieldType type = flag->field->type;
    if (flag->form == FORM_FILE)
        return flag->value;
    if (type == FIELD_JSON && flag->value[0] == '@')
        return flag->value + 1;
    if ((type == FIELD_JSON || type == FIELD_SECRET) && g_str_equal(flag->value, "-"))
        return flag->value;
    return NULL;
}

static bool parse_entry(Parser *parser, const Field *field, const char *text, GError **error)
{
    json_t *entries = parser->args->in[IN_OPTIONS];
    if (!field_holds_secrets(field) || g_strcmp0(strchr(text, '='), "=-") != 0 || text[0] == '=')
        return field_store_entry(field, text, entries, error);

    g_autofree char *name = g_strndup(text, strcspn(text, "="));
    g_autofree char *secret =
        parser->read(&(Field){ .name = name, .type = FIELD_SECRET }, "-", error);
    if (!secret)
        return false;
    if (!*secret)
        return fail(error, APP_ERROR_INVALID, "Nothing was entered for %s.", name);
    g_autofree char *entry = g_strconcat(name, "=", secret, NULL);
    return field_store_entry(field, entry, entries, error);
}

static bool parse_flag(Parser *parser, const char *word, GError **error)
{
    Flag flag = find_flag(parser->command, word);
    if (flag.form == FORM_NONE)
        return refuse_flag(parser->command, word, error);
    if (flag.form == FORM_NEGATED && flag.value)
        return fail(error, APP_ERROR_INVALID, "%s takes no value.", word);

    if (takes_next_word(&flag)) {
        if (!*parser->next)
            return fail(error, APP_ERROR_INVALID, "%s needs a value.", word);
        flag.value = *parser->next++;
    } else if (!flag.value) {
        flag.value = flag.form == FORM_NEGATED ? "false" : "true";
    }

    const char *path = source_of(&flag);
    if (flag.field->is_map && !path && flag.value[strspn(flag.value, " \n")] != '{')
        return parse_entry(parser, flag.field, flag.value, error);
    g_autofree char *text = path ? parser->read(flag.field, path, error) : g_strdup(flag.value);
    return text && field_store(flag.field, text, parser->args->in[flag.field->place], error);
}

static const Field *first_empty(const Parser *parser, bool bare)
{
    for (size_t i = 0; i < parser->command->n_fields; i++) {
        const Field *field = &parser->command->fields[i];
        if ((bare ? field->bare : field->positional) &&
            !json_object_get(parser->args->in[field->place], field->name))
            return field;
    }
    return NULL;
}

static bool parse_positional(Parser *parser, const char *word, GError **error)
{
    const Field *field = first_empty(parser, false);
    if (!field)
        field = first_empty(parser, true);
    if (field)
        return field_store(field, word, parser->args->in[field->place], error);
    return fail(error, APP_ERROR_INVALID,
                "Unexpected argument `%s`. Put quotes around text with spaces, or see "
                "`covey %s --help`.",
                word, parser->command->name);
}

Args *args_parse(const Command *command, char *const *words, ArgReader read, GError **error)
{
    g_autoptr(Args) args = g_new(Args, 1);
    for (int place = 0; place < N_PLACES; place++)
        args->in[place] = json_object();

    Parser parser = { .command = command, .next = words, .read = read, .args = args };
    bool flags_allowed = true;
    while (*parser.next) {
        const char *word = *parser.next++;
        if (flags_allowed && g_str_equal(word, "--"))
            flags_allowed = false;
        else if (flags_allowed && is_flag(word) ? !parse_flag(&parser, word, error)
                                                : !parse_positional(&parser, word, error))
            return NULL;
    }
    return g_steal_pointer(&args);
}

bool args_want_help(const Command *command, char *const *words)
{
    for (; *words && !g_str_equal(*words, "--"); words++) {
        if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h"))
            return true;
        Flag flag = find_flag(command, *words);
        if (takes_next_word(&flag) && words[1])
            words++;
    }
    return false;
}

static bool ask_secret(const Field *field, const Args *args, GError **error)
{
    g_autofree char *secret = args_read_file(field, "-", error);
    return secret && field_store(field, secret, args->in[field->place], error);
}

bool args_complete(const Command *command, const Args *args, GError **error)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    g_autoptr(GString) missing = g_string_new(NULL);

    for (size_t i = 0; i < command->n_fields; i++) {
        const Field *field = &command->fields[i];
        if (!field->required || json_object_get(args->in[field->place], field->name))
            continue;
        g_autofree char *spelling = field_spelling(field);
        if (field->type == FIELD_SECRET && terminal_is(stdin))
            g_ptr_array_add(secrets, (void *)field);
        else
            g_string_append_printf(missing, "%s%s", missing->len > 0 ? ", " : "", spelling);
    }
    if (missing->len > 0)
        return fail(error, APP_ERROR_INVALID, "Missing %s. See `covey %s --help`.", missing->str,
                    command->name);

    for (guint i = 0; i < secrets->len; i++)
        if (!ask_secret(secrets->pdata[i], args, error))
            return false;
    return true;
}

void args_free(Args *args)
{
    for (int place = 0; place < N_PLACES; place++)
        json_decref(args->in[place]);
    g_free(args);
}
