/* cron_parse.c - Reads cron expressions as people type and paste them. */
#include "common/text.h"
#include "common/time/cron.h"

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, N_COLUMNS };
enum { SHORTEST_NAME = 3, MAX_DIGITS = 4 };

const char *const cron_month_names[] = { "January",  "February", "March",  "April",     "May",
                                         "June",     "July",     "August", "September", "October",
                                         "November", "December", NULL };
const char *const cron_weekday_names[] = { "Sunday",   "Monday", "Tuesday",  "Wednesday",
                                           "Thursday", "Friday", "Saturday", NULL };

typedef struct {
    const char *name;
    int min;
    int max;
    int cycle; /* how many different values it has: Sunday is both 0 and 7 */
    const char *const *names;
} Column;

static const Column columns[N_COLUMNS] = {
    [MINUTE] = { "minute", 0, 59, 60, NULL },
    [HOUR] = { "hour", 0, 23, 24, NULL },
    [DAY] = { "day of the month", 1, 31, 31, NULL },
    [MONTH] = { "month", 1, 12, 12, cron_month_names },
    [WEEKDAY] = { "day of the week", 0, 7, 7, cron_weekday_names },
};

static const struct {
    const char *name;
    const char *meaning;
} shorthands[] = {
    { "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
    { "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
    { "@annually", "0 0 1 1 *" },
};

/* Each take_ function moves past what it has read. */
static bool take_char(const char **at, char wanted)
{
    if (**at != wanted)
        return false;
    ++*at;
    return true;
}

static bool take_number(const char **at, int min, int max, int *number)
{
    size_t length = strspn(*at, "0123456789");
    if (length == 0 || length > MAX_DIGITS)
        return false;
    *number = (int)g_ascii_strtoll(*at, NULL, 10);
    *at += length;
    return *number >= min && *number <= max;
}

/* A number, or the start of a name: "tue", "tues" or "tuesday". */
static bool take_value(const char **at, const Column *column, int *value)
{
    for (int i = 0; column->names && column->names[i]; i++) {
        size_t length = 0;
        while ((*at)[length] && (*at)[length] == g_ascii_tolower(column->names[i][length]))
            length++;
        if (length >= SHORTEST_NAME) {
            *at += length;
            *value = column->min + i;
            return true;
        }
    }
    return take_number(at, column->min, column->max, value);
}

/* A value, a range or a star, perhaps with a step. A range may go round, as fri-mon does. */
static bool read_range(const char *at, const Column *column, CronSet *set)
{
    int first = column->min;
    int last = column->max;
    int step = 1;
    if (!take_char(&at, '*') && !take_char(&at, '?')) {
        if (!take_value(&at, column, &first))
            return false;
        if (*at == '\0')
            last = first;
        else if (take_char(&at, '-') && !take_value(&at, column, &last))
            return false;
    }
    if ((take_char(&at, '/') && !take_number(&at, 1, column->cycle, &step)) || *at != '\0')
        return false;

    if (last < first)
        last += column->cycle;
    for (int value = first; value <= last; value += step)
        *set |= CRON_ONLY(column->min + (value - column->min) % column->cycle);
    return true;
}

/* mon#2 is a month's second Monday, and 5l its last Friday. */
static bool read_nth_weekday(const char *at, CronSet *set)
{
    int weekday = 0;
    int nth = CRON_LAST_WEEK + 1;
    if (!take_value(&at, &columns[WEEKDAY], &weekday))
        return false;
    bool has_week =
        take_char(&at, '#') ? take_number(&at, 1, CRON_LAST_WEEK, &nth) : take_char(&at, 'l');
    if (!has_week || *at != '\0')
        return false;
    *set |= CRON_ONLY((nth - 1) * WEEK_DAYS + weekday % WEEK_DAYS);
    return true;
}

static bool refuse_item(const char *item, const Column *column, GError **error)
{
    g_autofree char *shown = text_summary(item, 40);
    return fail(
        error, APP_ERROR_INVALID,
        "cron has \"%s\" as its %s, which takes %d to %d%s, in lists (1,3), ranges (1-3) and steps of up to %d (*/2).",
        shown, column->name, column->min, column->max, column->names ? " or names" : "",
        column->cycle);
}

static bool read_column(const char *text, int index, Cron *cron, GError **error)
{
    CronSet *const sets[N_COLUMNS] = { &cron->minutes, &cron->hours, &cron->days, &cron->months,
                                       &cron->weekdays };
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        if (index == DAY && g_str_equal(*item, "l"))
            cron->days |= CRON_ONLY(CRON_LAST_DAY);
        else if (!(index == WEEKDAY && read_nth_weekday(*item, &cron->nth_weekdays)) &&
                 !read_range(*item, &columns[index], sets[index]))
            return refuse_item(*item, &columns[index], error);
    }
    return true;
}

static bool is_star(const char *text)
{
    return g_str_equal(text, "*") || g_str_equal(text, "?");
}

/* Vixie cron, which Linux has, wants both day fields to match if either begins with a star. Most
 * other readers want either one, so a guess would run someone's schedule on the wrong days. */
static bool is_ambiguous(const char *day, const char *weekday)
{
    return !is_star(day) && !is_star(weekday) && (*day == '*' || *weekday == '*');
}

static bool read_columns(const char *text, Cron *cron, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    unsigned n_words = g_strv_length(words);
    if (n_words != N_COLUMNS)
        return fail(
            error, APP_ERROR_INVALID,
            "cron needs five fields (minute, hour, day of the month, month and day of the week), and has %u.%s",
            n_words, n_words > N_COLUMNS ? " It takes no seconds, year or command." : "");

    *cron = (Cron){ 0 };
    for (int i = 0; i < N_COLUMNS; i++)
        if (!read_column(words[i], i, cron, error))
            return false;

    if (is_ambiguous(words[DAY], words[WEEKDAY]))
        return fail(
            error, APP_ERROR_INVALID,
            "cron has a step from * in one day field and days in the other, which some crons read"
            " as both and some as either. For either, write a range (1-31/2). For a month's first Sunday, write sun#1.");

    /* A day need only be in one of the two, so a star beside the other must add nothing. */
    if (is_star(words[WEEKDAY]))
        cron->weekdays = 0;
    else if (is_star(words[DAY]))
        cron->days = 0;
    return cron_after(cron, zone_or_utc(NULL), 0) != NEVER ||
           fail(error, APP_ERROR_INVALID,
                "cron would never fire: none of its months has such a day.");
}

/* In lower case, with single spaces between columns only, and without a word processor's dashes. */
static GString *tidy(const char *text)
{
    g_autofree char *line = text_summary(text, MAX_CRON_CHARS);
    GString *tidied = g_string_ascii_down(g_string_new(line));
    g_string_replace(tidied, "\u2013", "-", 0);
    g_string_replace(tidied, ", ", ",", 0);
    return tidied;
}

bool cron_parse(const char *text, Cron *cron, GError **error)
{
    g_autoptr(GString) tidied =
        tidy(g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text);
    if (tidied->str[0] != '@')
        return read_columns(tidied->str, cron, error);

    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (g_str_equal(tidied->str, shorthands[i].name))
            return read_columns(shorthands[i].meaning, cron, error);
    return fail(error, APP_ERROR_INVALID,
                "cron's shorthands are @hourly, @daily, @weekly, @monthly and @yearly.");
}
