#include "services/missions/plans/steps.h"

#include "common/error.h"
#include "common/text.h"
#include "services/missions/plans/outline.h"

enum {
    TITLE_CHARS = 200,
    LEAD_CHARS = 600, /* of a step's start, in which its title is looked for */
    LONG_TITLE_CHARS = 100,
    DESCRIPTION_BYTES = 48000,
    ID_CHARS = 8,
};

static Pattern steps_heading = {
    .source =
        "((the|next|proposed|detailed|implementation|action) )?(steps|tasks|to[ -]?dos?|"
        "(task|to[ -]?do) list|checklist|(action|work) items|(task|work) breakdown)( \\(.*\\))?$"
};
static Pattern aside_heading = {
    .source =
        "(goals?|non[ -]goals|objectives?|overview|summary|context|background|problem|motivation|"
        "current (state|behaviou?r)|findings|assumptions|constraints|requirements|(out of )?scope|"
        "risks?|(open )?questions|notes?|references|(alternatives|options)( considered)?|decisions|"
        "(acceptance|success) criteria|definition of done|done when|(table of )?contents|"
        "((key|affected|relevant) )?files( to \\w+| affected)?)( (and|&|/) [\\w -]+)?$"
};
static Pattern task_label = { .source = "task \\d" };
static Pattern step_label = { .source = "step \\d" };
static Pattern number_label = { .source = "\\d{1,3}[.)]" };
static Pattern label = {
    .source =
        "[^\\w\\s\"'(./~$@\\[<-]+\\s+|"
        "((step|task) \\d+(\\.\\d+)*\\s*[-–—:.)]?|\\d{1,3}(\\.\\d+)*[.)]|\\d+\\.\\d+(?= (?-i)\\p{Lu}))\\s+"
};
static Pattern markup = {
    .source = "(?|`([^`]+)`|\\*\\*(.+?)\\*\\*|~~(.+?)~~|\\[([^\\]]+)\\]\\([^)]*\\))"
};
static Pattern ending = { .source = "( #+|[.:])$" };
static Pattern sentence = { .source = ".{12,}?(?<!e\\.g|i\\.e)(?=[.:] | [-–—] )" };

/* What a line could be a step as. Of those that a plan has, the first here is taken. */
typedef enum {
    AS_NOTHING,
    AS_TASK_HEADING,
    AS_STEP_HEADING,
    AS_BOX,
    AS_NUMBERED_HEADING,
    AS_NUMBERED_ITEM,
    AS_BULLET,
    AS_HEADING,
    N_ROLES,
} Role;

typedef struct {
    Role role;
    bool is_under_steps;
    size_t list;         /* the line of the heading or paragraph that an item's list follows */
    const Line *section; /* the nearest heading above, or NULL */
} Candidate;

typedef struct {
    const Line *lines;
    Candidate *candidates; /* one for each line */
    size_t n_lines;
} Plan;

/* ---- Titles ---- */

/* Two rounds, for code within bold. Caller frees. */
static char *without_markup(const char *text)
{
    const GRegex *regex = pattern_regex(&markup);
    g_autofree char *start = text_summary(text, LEAD_CHARS);
    g_autofree char *once = g_regex_replace(regex, start, -1, 0, "\\1", 0, NULL);
    bool has_outer = strstr(start, "**") || strstr(start, "~~");
    return has_outer ? g_regex_replace(regex, once, -1, 0, "\\1", 0, NULL) : g_steal_pointer(&once);
}

/* Without a number or an emoji before it, or punctuation after. Caller frees. */
static char *bare_title(const char *text)
{
    g_autofree char *plain = without_markup(text);
    const char *start = plain;
    for (int length = 0; (length = pattern_match(&label, start)) > 0;)
        start += length;
    size_t length = strlen(start);
    if (g_utf8_strlen(start, -1) > LONG_TITLE_CHARS && pattern_match(&sentence, start) > 0)
        length = (size_t)pattern_match(&sentence, start);
    g_autofree char *title =
        g_regex_replace_literal(pattern_regex(&ending), start, (gssize)length, 0, "", 0, NULL);
    return text_summary(title, TITLE_CHARS);
}

/* An item's first paragraph may be wrapped, unless its first line is complete. */
static char *title_at(const Plan *plan, size_t at)
{
    g_autoptr(GString) lead = g_string_new(plan->lines[at].text);
    bool may_wrap = plan->lines[at].kind == LINE_ITEM;
    while (may_wrap && ++at < plan->n_lines && plan->lines[at].kind == LINE_TEXT && lead->len > 0 &&
           !strchr("*.:", lead->str[lead->len - 1]) && !g_ascii_isupper(*plan->lines[at].text))
        g_string_append_printf(lead, " %s", plan->lines[at].text);
    return bare_title(lead->str);
}

/* ---- Which lines are steps ---- */

static bool is_labelled(Role role)
{
    return role == AS_TASK_HEADING || role == AS_STEP_HEADING;
}

static Role role_of_heading(const Line *line)
{
    g_autofree char *plain = without_markup(line->text);
    const char *words = plain;
    while (*words && !g_unichar_isalnum(g_utf8_get_char(words)))
        words = g_utf8_next_char(words);
    if (pattern_match(&task_label, words) >= 0)
        return AS_TASK_HEADING;
    if (pattern_match(&step_label, words) >= 0)
        return AS_STEP_HEADING;
    if (pattern_match(&number_label, words) >= 0)
        return AS_NUMBERED_HEADING;
    return line->level > 1 && line->level <= MAX_HASHES ? AS_HEADING : AS_NOTHING;
}

static Role role_of_item(const Line *line)
{
    if (line->boxed)
        return AS_BOX;
    return line->numbered ? AS_NUMBERED_ITEM : AS_BULLET;
}

/* Where the walk down a plan stands. A level is 0 outside such a section. */
typedef struct {
    int steps_level;
    int aside_level;
    const Line *section;
    const Line *item; /* the outermost open one */
    size_t list;
} Place;

static Role enter_section(Place *place, const Line *heading)
{
    g_autofree char *title = bare_title(heading->text);
    Role role = role_of_heading(heading);
    if (heading->level <= place->aside_level)
        place->aside_level = 0;
    /* "Steps:" may well be followed by "Step 1:" or "Backend:", which do not end it. */
    if (heading->level <= place->steps_level && heading->level <= MAX_HASHES)
        place->steps_level = 0;
    place->section = heading;

    if (!is_labelled(role) && pattern_match(&steps_heading, title) >= 0) {
        place->aside_level = 0;
        place->steps_level = place->steps_level ?: heading->level;
        return AS_NOTHING;
    }
    if (!is_labelled(role) && !place->aside_level && heading->level > 1 &&
        pattern_match(&aside_heading, title) >= 0)
        place->aside_level = heading->level;
    return role;
}

/* One space is a slip, or the padding of "9." above "10.". */
static bool is_within(const Line *line, const Line *item)
{
    if (line->indent > item->indent + 1)
        return true;
    return line->kind == LINE_ITEM && item->numbered && !line->numbered && !line->boxed;
}

/* item has come before line. */
static bool ends_list(const Line *line, const Line *item)
{
    return line->kind == LINE_HEADING ||
           (line->kind == LINE_TEXT && line->indent <= item->indent && line[-1].kind == LINE_BLANK);
}

static void find_candidates(Plan *plan)
{
    Place place = { 0 };
    for (size_t at = 0; at < plan->n_lines; at++) {
        const Line *line = &plan->lines[at];
        Candidate *candidate = &plan->candidates[at];
        if (place.item && ends_list(line, place.item)) {
            place.item = NULL;
            place.list = at;
        }
        candidate->section = place.section;
        candidate->list = place.list;
        if (line->kind == LINE_HEADING) {
            candidate->role = enter_section(&place, line);
        } else if (line->kind == LINE_ITEM && !(place.item && is_within(line, place.item))) {
            candidate->role = role_of_item(line);
            place.item = line;
        }
        if (place.aside_level || !*line->text)
            candidate->role = AS_NOTHING;
        candidate->is_under_steps = place.steps_level > 0;
    }
}

static bool is_item(Role role)
{
    return role == AS_BOX || role == AS_NUMBERED_ITEM || role == AS_BULLET;
}

static Role first_role(const Plan *plan)
{
    Role first = N_ROLES;
    for (size_t at = 0; at < plan->n_lines; at++)
        if (plan->candidates[at].role != AS_NOTHING)
            first = MIN(first, plan->candidates[at].role);
    return first;
}

/* Takes the role from lines that split rules out, and from those outside a section of steps.
 * Returns whether there is such a section. */
static bool narrow(Plan *plan, const char *split)
{
    bool wants_items = g_str_equal(split, "items");
    bool has_steps_section = false;
    for (size_t at = 0; at < plan->n_lines; at++) {
        Candidate *candidate = &plan->candidates[at];
        if (!g_str_equal(split, "auto") && is_item(candidate->role) != wants_items)
            candidate->role = AS_NOTHING;
        has_steps_section |= candidate->role != AS_NOTHING && candidate->is_under_steps;
    }
    for (size_t at = 0; has_steps_section && at < plan->n_lines; at++)
        if (!plan->candidates[at].is_under_steps && !is_labelled(plan->candidates[at].role))
            plan->candidates[at].role = AS_NOTHING;
    return has_steps_section;
}

/* Leaves a role only to the steps. A list is taken whole, however its items are marked. */
static void choose(Plan *plan, const char *split)
{
    bool takes_all_lists = narrow(plan, split) || g_str_equal(split, "items");
    Role first = first_role(plan);
    g_autofree bool *is_taken = g_new0(bool, plan->n_lines);
    for (size_t at = 0; is_item(first) && at < plan->n_lines; at++)
        is_taken[plan->candidates[at].list] |=
            takes_all_lists || plan->candidates[at].role == first;
    for (size_t at = 0; at < plan->n_lines; at++) {
        Candidate *candidate = &plan->candidates[at];
        if (is_item(candidate->role) ? !is_taken[candidate->list] : candidate->role != first)
            candidate->role = AS_NOTHING;
    }
}

/* ---- What each says ---- */

static bool ends_step(const Plan *plan, size_t start, size_t at)
{
    const Line *step = &plan->lines[start];
    const Line *line = &plan->lines[at];
    if (step->kind == LINE_HEADING)
        return line->kind == LINE_HEADING && line->level <= step->level &&
               (line->level <= MAX_HASHES || plan->candidates[at].role != AS_NOTHING);
    return ends_list(line, step) || (line->kind == LINE_ITEM && !is_within(line, step));
}

/* Moves at to the line after the step. Caller frees. */
static char *take_description(const Plan *plan, size_t *at)
{
    size_t start = *at;
    const Line *step = &plan->lines[start];
    const Line *section = plan->candidates[start].section;
    GString *text = g_string_new(step->text);
    size_t margin = step->kind == LINE_ITEM ? (size_t)(step->text - step->whole) : 0;
    while (++*at < plan->n_lines && !ends_step(plan, start, *at)) {
        const char *line = plan->lines[*at].whole;
        margin = plan->lines[*at].indent > 0 ? MIN(margin, strspn(line, " \t")) : margin;
        g_string_append_printf(text, "\n%s", line + MIN(margin, strspn(line, " \t")));
    }
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    if (text->len > DESCRIPTION_BYTES)
        g_string_append(g_string_truncate(text, text_fit(text->str, DESCRIPTION_BYTES)),
                        "\n\n[It goes on in the plan.]");

    g_autofree char *heading =
        section && step->kind == LINE_ITEM ? bare_title(section->text) : NULL;
    if (!text_is_blank(heading) && pattern_match(&steps_heading, heading) < 0)
        g_string_append_printf(text, "\n\nPart of: %s", heading);
    return g_string_free(text, false);
}

static char *id_for(const json_t *earlier, const char *title)
{
    int n_namesakes = 0;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        n_namesakes += json_has_text(json_array_get(earlier, i), "title", title);
    g_autofree char *identity = g_strdup_printf("%d %s", n_namesakes, title);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return g_strndup(digest, ID_CHARS);
}

static void take_step(const Plan *plan, size_t *at, json_t *steps)
{
    const Line *line = &plan->lines[*at];
    bool done = line->ticked || (line->kind == LINE_HEADING && strstr(line->text, "✅"));
    g_autofree char *title = title_at(plan, *at);
    g_autofree char *description = take_description(plan, at);
    g_autofree char *id = id_for(steps, title);
    if (!text_is_blank(title))
        json_array_append_new(steps, json_pack("{s:s, s:s, s:s, s:b}", "id", id, "title", title,
                                               "description", description, "done", done));
}

json_t *steps_find(const char *written, const char *split, GError **error)
{
    if (strlen(written) > (size_t)MAX_PLAN_KIB * 1024)
        return fail_null(error, APP_ERROR_TOO_LARGE, "A plan may be at most %d KiB.", MAX_PLAN_KIB);
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_file(text, written);
    g_autoptr(GArray) lines = outline_read(text->str);
    g_autofree Candidate *candidates = g_new0(Candidate, lines->len);
    Plan plan = { (const Line *)lines->data, candidates, lines->len };
    find_candidates(&plan);
    choose(&plan, split);

    json_auto_t *steps = json_array();
    for (size_t at = 0; at < plan.n_lines && json_array_size(steps) <= MAX_PLAN_STEPS;) {
        if (candidates[at].role == AS_NOTHING)
            at++;
        else
            take_step(&plan, &at, steps);
    }
    if (json_array_size(steps) > MAX_PLAN_STEPS)
        return fail_null(error, APP_ERROR_INVALID, "A plan may have at most %d steps. Split it up.",
                         MAX_PLAN_STEPS);
    if (json_array_size(steps) == 0)
        return fail_null(
            error, APP_ERROR_INVALID,
            "No steps were found. Write them as a list under the heading “Steps”, or as"
            " headings such as “Step 1: …”. A table is not read.");
    return g_steal_pointer(&steps);
}
