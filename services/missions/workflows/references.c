#include "services/missions/workflows/references.h"

#include "services/missions/workflows/plan.h"

const char *const built_in_references[] = { "input", "item", "index", "round", NULL };

typedef struct {
    const json_t *steps;
    json_t *begun;        /* the ids of those written so far, this one included */
    const json_t *step;   /* that refers */
    const json_t *inside; /* its parent or, for what a repeat tests after each round, itself */
} Referrer;

static const json_t *parent_of(const Referrer *referrer, const json_t *step)
{
    const char *id = json_get_text(step, "parent");
    return id ? json_object_get(referrer->steps, id) : NULL;
}

static bool is_around(const Referrer *referrer, const json_t *container)
{
    const json_t *step = referrer->inside;
    while (step && step != container)
        step = parent_of(referrer, step);
    return step != NULL;
}

/* Whether step, or one around it, is of that kind, with none of the kind `barrier` between. */
static bool is_within(const Referrer *referrer, const json_t *step, const char *kind,
                      const char *barrier)
{
    while (step && !step_is(step, kind) && !step_is(step, barrier))
        step = parent_of(referrer, step);
    return step_is(step, kind);
}

static bool check_step(const Referrer *referrer, const char *name, GError **error)
{
    const json_t *target = json_object_get(referrer->steps, name);
    if (!target)
        return fail(error, APP_ERROR_INVALID,
                    "It refers to “%s”, which is no step's id, nor input, item, index or round.",
                    name);

    const json_t *common = parent_of(referrer, target);
    for (; !is_around(referrer, common); common = parent_of(referrer, common))
        if (step_is(common, "for_each"))
            return fail(
                error, APP_ERROR_INVALID,
                "It refers to “%s”, which has a result for each item. Refer to “%s” for them all.",
                name, json_get_text(common, "id"));

    bool is_open = target == referrer->step || is_around(referrer, target);
    if (!is_open && step_is(common, "parallel"))
        return fail(error, APP_ERROR_INVALID, "It refers to “%s”, which runs beside it.", name);
    if ((is_open || !json_object_get(referrer->begun, name)) &&
        !is_within(referrer, common, "repeat", "for_each"))
        return fail(error, APP_ERROR_INVALID, "It refers to “%s”, which has no result by then.",
                    name);
    return true;
}

static bool check_reference(const char *reference, GString *out G_GNUC_UNUSED, void *data,
                            GError **error)
{
    const Referrer *referrer = data;
    g_autofree char *name = g_strndup(reference, strcspn(reference, "."));
    if (!g_strv_contains(built_in_references, name))
        return check_step(referrer, name, error);

    const char *kind = g_str_equal(name, "round") ? "repeat" : "for_each";
    return g_str_equal(name, "input") || is_within(referrer, referrer->inside, kind, kind) ||
           fail(error, APP_ERROR_INVALID, "It refers to “%s” outside any %s.", name, kind);
}

static bool refuse_in_command(const char *reference, GString *out G_GNUC_UNUSED,
                              void *data G_GNUC_UNUSED, GError **error)
{
    return fail(error, APP_ERROR_INVALID,
                "Its check has {{%s}}, but no text is ever put into a command.", reference);
}

static bool check_referrer(Referrer *referrer, GError **error)
{
    const json_t *step = referrer->step;
    const char *of = json_get_text(json_object_get(step, "test") ?: step, "of");
    g_autoptr(GString) unused = g_string_new(NULL);
    return (!of || check_reference(of, unused, referrer, error)) &&
           template_fill(json_get_text(step, "text") ?: "", check_reference, referrer, unused,
                         error) &&
           template_fill(json_get_text(step, "check") ?: "", refuse_in_command, NULL, unused,
                         error);
}

bool references_check(const json_t *steps, const char **place, GError **error)
{
    json_auto_t *begun = json_object();
    Referrer referrer = { .steps = steps, .begun = begun };
    json_object_foreach ((json_t *)steps, *place, referrer.step) {
        json_object_set_new(begun, *place, json_true());
        referrer.inside =
            step_is(referrer.step, "repeat") ? referrer.step : parent_of(&referrer, referrer.step);
        if (!check_referrer(&referrer, error))
            return false;
    }
    return true;
}
