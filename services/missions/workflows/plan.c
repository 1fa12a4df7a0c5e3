#include "services/missions/workflows/plan.h"

#include "common/text.h"
#include "common/workflow/start.h"
#include "common/yaml.h"
#include "services/missions/workflows/references.h"

#define NAME_CHARS G_CSET_a_2_z G_CSET_DIGITS "_-"
#define NAME_RULE "1 to 40 small letters, digits, - and _, with a letter first"
#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum {
    MAX_NAME_CHARS = 40,
    MAX_DESCRIPTION_CHARS = 300,
    MAX_ATTEMPTS = 5,
    DEFAULT_ROUNDS = 5,
    DEFAULT_WIDTH = 4,
    QUOTED_CHARS = 40,
    LISTED_CHARS = 120,
};

typedef struct {
    json_t *steps;
    json_t *agents;
    const char *agent; /* of the steps that name none */
    const char *place; /* the id of the step that a failure is about; "" for the whole */
    int depth;
} Compiler;

/* Fields */

static bool check_keys(const json_t *written, const char *const *allowed, GError **error)
{
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)written, key, value) {
        if (g_strv_contains(allowed, key))
            continue;
        g_autofree char *quoted = text_summary(key, QUOTED_CHARS);
        g_autofree char *list = g_strjoinv(", ", (char **)allowed);
        return fail(error, APP_ERROR_INVALID, "“%s” is not one of its keys, which are: %s.", quoted,
                    list);
    }
    return true;
}

/* Enough of them to show one that is mistyped. Caller frees. */
static char *list_keys(const json_t *written)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)written, key, value)
        g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", key);
    return text_summary(list->str, LISTED_CHARS);
}

static bool is_name(const char *text)
{
    return text && g_ascii_islower(*text) && !text[strspn(text, NAME_CHARS)] &&
           strlen(text) <= MAX_NAME_CHARS;
}

/* Copies written's text to step, under the name `as`, if it has that key. */
static bool copy_text(const json_t *written, const char *key, json_t *step, const char *as,
                      GError **error)
{
    json_t *value = json_object_get(written, key);
    if (!value)
        return true;
    if (text_is_blank(json_string_value(value)))
        return fail(error, APP_ERROR_INVALID, "%s must be text.%s", key,
                    json_is_object(value) ? " Put text that begins with a brace in quotes." : "");
    json_object_set(step, as, value);
    return true;
}

static bool copy_count(const json_t *written, const char *key, int fallback, int most, json_t *step,
                       GError **error)
{
    json_int_t count = json_object_get(written, key) ? json_get_int(written, key) : fallback;
    if (count < 1 || count > most)
        return fail(error, APP_ERROR_INVALID, "%s must be a whole number from 1 to %d.", key, most);
    json_object_set_new(step, key, json_integer(count));
    return true;
}

static bool copy_fate(const json_t *written, const char *key, json_t *step, GError **error)
{
    bool goes_on = json_has_text(written, key, "continue");
    if (json_object_get(written, key) && !goes_on && !json_has_text(written, key, "fail"))
        return fail(error, APP_ERROR_INVALID, "%s must be fail or continue.", key);
    json_object_set_new(step, "goes_on", json_boolean(goes_on));
    return true;
}

static bool is_scalar(const json_t *value)
{
    return json_is_string(value) || json_is_integer(value) || json_is_boolean(value);
}

static bool copy_test(const json_t *written, const char *key, json_t *step, GError **error)
{
    const json_t *test = json_object_get(written, key);
    const char *of = json_get_text(test, "of");
    for (const char *const *comparison = comparisons; *comparison; comparison++) {
        const json_t *wanted = json_object_get(test, *comparison);
        if (json_object_size(test) != 2 || !of || !reference_is_valid(of) || !is_scalar(wanted))
            continue;
        g_autofree char *text = json_format_plain(wanted);
        json_object_set_new(
            step, "test",
            json_pack("{s:s, s:s, s:s}", "of", of, "comparison", *comparison, "text", text));
        return true;
    }
    return fail(error, APP_ERROR_INVALID,
                "%s must have `of`, a reference without braces, and some text under one of equals,"
                " contains, starts_with and ends_with.",
                key);
}

/* Kinds of step */

static bool compile_list(Compiler *compiler, const json_t *written, const char *key, json_t *step,
                         GError **error);

static bool compile_turn(Compiler *compiler, const json_t *written, json_t *step, GError **error)
{
    json_object_set_new(step, "agent", json_string(compiler->agent));
    if (!copy_text(written, "prompt", step, "text", error) ||
        !copy_text(written, "agent", step, "agent", error) ||
        !copy_text(written, "check", step, "check", error))
        return false;

    const char *agent = json_get_text(step, "agent");
    if (!json_object_get(compiler->agents, agent))
        json_object_set(compiler->agents, agent, json_object_get(step, "id"));
    return copy_count(written, "attempts", 1, MAX_ATTEMPTS, step, error);
}

static bool compile_approval(Compiler *compiler G_GNUC_UNUSED, const json_t *written, json_t *step,
                             GError **error)
{
    return copy_text(written, "approval", step, "text", error) &&
           copy_fate(written, "rejected", step, error);
}

static bool compile_sequence(Compiler *compiler, const json_t *written, json_t *step,
                             GError **error)
{
    return compile_list(compiler, written, "steps", step, error);
}

static bool compile_parallel(Compiler *compiler, const json_t *written, json_t *step,
                             GError **error)
{
    return compile_list(compiler, written, "parallel", step, error);
}

static bool compile_branch(Compiler *compiler, const json_t *written, json_t *step, GError **error)
{
    return copy_test(written, "if", step, error) &&
           compile_list(compiler, written, "then", step, error) &&
           (!json_object_get(written, "else") ||
            compile_list(compiler, written, "else", step, error));
}

static bool compile_repeat(Compiler *compiler, const json_t *written, json_t *step, GError **error)
{
    return (!json_object_get(written, "until") || copy_test(written, "until", step, error)) &&
           copy_count(written, "max", DEFAULT_ROUNDS, MAX_ROUNDS, step, error) &&
           copy_fate(written, "exhausted", step, error) &&
           compile_list(compiler, written, "repeat", step, error);
}

static bool copy_items(const json_t *written, json_t *step, GError **error)
{
    json_t *source = json_object_get(written, "for_each");
    if (json_is_string(source) && reference_is_valid(json_string_value(source)))
        return json_object_set(step, "of", source) == 0;
    if (!json_is_array(source))
        return fail(error, APP_ERROR_INVALID,
                    "for_each must be a list, or a reference without braces, such as input.");

    g_autofree char *text = json_format(source);
    json_t *items = value_items(text, error);
    return items && json_object_set_new(step, "items", items) == 0;
}

static bool compile_for_each(Compiler *compiler, const json_t *written, json_t *step,
                             GError **error)
{
    return copy_items(written, step, error) &&
           copy_count(written, "width", DEFAULT_WIDTH, WORKFLOW_WIDTH, step, error) &&
           compile_list(compiler, written, "do", step, error);
}

typedef struct {
    const char *name;
    const char *const *keys; /* of which the first marks a step as of this kind */
    bool (*compile)(Compiler *compiler, const json_t *written, json_t *step, GError **error);
} Kind;

static const Kind kinds[] = {
    { "turn", KEYS("prompt", "id", "agent", "check", "attempts"), compile_turn },
    { "approval", KEYS("approval", "id", "rejected"), compile_approval },
    { "branch", KEYS("if", "id", "then", "else"), compile_branch },
    { "repeat", KEYS("repeat", "id", "until", "max", "exhausted"), compile_repeat },
    { "parallel", KEYS("parallel", "id"), compile_parallel },
    { "for_each", KEYS("for_each", "id", "do", "width"), compile_for_each },
    { "sequence", KEYS("steps", "id"), compile_sequence },
};

/* Steps */

static bool compile_step(Compiler *compiler, const json_t *written, json_t *step, GError **error)
{
    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!json_object_get(written, kind->keys[0]))
            continue;
        json_object_set_new(step, "kind", json_string(kind->name));
        return check_keys(written, kind->keys, error) &&
               kind->compile(compiler, written, step, error);
    }
    g_autofree char *keys = list_keys(written);
    return fail(
        error, APP_ERROR_INVALID,
        "It needs one of prompt, approval, if, repeat, parallel, for_each and steps. Its keys are: %s.",
        keys);
}

static bool check_id(const Compiler *compiler, const char *id, const char *key, size_t index,
                     GError **error)
{
    if (!is_name(id))
        return fail(error, APP_ERROR_INVALID, "Entry %zu of %s needs an id of " NAME_RULE ".",
                    index + 1, key);
    if (g_strv_contains(built_in_references, id))
        return fail(error, APP_ERROR_INVALID, "No step may have the id “%s”, which is built in.",
                    id);
    if (json_object_get(compiler->steps, id))
        return fail(error, APP_ERROR_INVALID, "Two steps have the id “%s”.", id);
    if (json_object_size(compiler->steps) > MAX_WRITTEN_STEPS)
        return fail(error, APP_ERROR_INVALID, "A workflow may have at most %d steps.",
                    MAX_WRITTEN_STEPS);
    return true;
}

static bool compile_list(Compiler *compiler, const json_t *written, const char *key, json_t *step,
                         GError **error)
{
    const json_t *list = json_object_get(written, key);
    if (json_array_size(list) == 0)
        return fail(error, APP_ERROR_INVALID, "%s must be a list of one or more steps.", key);
    if (++compiler->depth > MAX_NESTING)
        return fail(error, APP_ERROR_INVALID, "Steps may be nested at most %d deep.", MAX_NESTING);

    const char *parent = compiler->place;
    bool in_else = g_str_equal(key, "else");
    json_t *ids = json_array();
    json_object_set_new(step, in_else ? "else" : "steps", ids);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *id = json_get_text(json_array_get(list, i), "id");
        if (!check_id(compiler, id, key, i, error))
            return false;
        const char *next =
            step_is(step, "parallel") ? NULL : json_get_text(json_array_get(list, i + 1), "id");
        json_t *child = json_pack("{s:s, s:s, s:s*, s:b}", "id", id, "parent", parent, "next", next,
                                  "in_else", in_else);
        json_object_set_new(compiler->steps, id, child);
        json_array_append_new(ids, json_string(id));

        compiler->place = id;
        if (!compile_step(compiler, json_array_get(list, i), child, error))
            return false;
        compiler->place = parent;
    }
    compiler->depth--;
    return true;
}

static bool compile_head(const json_t *written, json_t *plan, GError **error)
{
    if (!json_is_object(written))
        return fail(
            error, APP_ERROR_INVALID, "A workflow needs a name and steps.%s",
            json_is_string(written)
                ? " Give its text, not a file's name; the command reads one with --definition-file."
                : "");
    if (!check_keys(written, KEYS("name", "description", "agent", "steps"), error))
        return false;
    if (!is_name(json_get_text(written, "name")))
        return fail(error, APP_ERROR_INVALID, "name must be " NAME_RULE ".");
    if (!copy_text(written, "name", plan, "name", error) ||
        !copy_text(written, "agent", plan, "agent", error) ||
        !copy_text(written, "description", plan, "description", error))
        return false;
    return g_utf8_strlen(json_get_text(plan, "description"), -1) <= MAX_DESCRIPTION_CHARS ||
           fail(error, APP_ERROR_INVALID, "description may be at most %d characters long.",
                MAX_DESCRIPTION_CHARS);
}

json_t *plan_compile(const char *definition, GError **error)
{
    json_auto_t *written = yaml_parse(definition, error);
    json_auto_t *plan = json_pack("{s:s, s:{s:{s:s, s:s}}, s:{}}", "description", "", "steps", "",
                                  "id", "", "kind", "sequence", "agents");
    if (!written || !compile_head(written, plan, error))
        return NULL;

    Compiler compiler = {
        .steps = json_object_get(plan, "steps"),
        .agents = json_object_get(plan, "agents"),
        .agent = json_get_text(plan, "agent") ?: "",
        .place = "",
    };
    if (compile_sequence(&compiler, written, json_object_get(compiler.steps, ""), error) &&
        references_check(compiler.steps, &compiler.place, error))
        return json_incref(plan);
    if (*compiler.place)
        g_prefix_error(error, "Step “%s”: ", compiler.place);
    return NULL;
}
