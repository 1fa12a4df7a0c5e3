#include "services/chat/model/filter.h"

#include "services/chat/model/braces.h"
#include "services/chat/model/markers.h"
#include "services/chat/model/prose.h"
#include "services/chat/model/written.h"

enum {
    MAX_GAP = 16,           /* white space within a marker */
    MAX_OBJECT = 64 * 1024, /* a longer object is not a marker */
};

/* Positions are offsets into raw. Every search keeps its place between pieces, so that no stretch
 * of the answer is read more than a fixed number of times. */
struct Filter {
    GString *text;
    GString *reasoning;
    GString *raw;          /* all that was fed */
    size_t at;             /* the first byte whose fate is open */
    size_t plain_until;    /* the end of the last object that proved ordinary */
    size_t marker_end;     /* the end of the last marker */
    bool finished;         /* raw will not grow */
    bool signalled;        /* the answer held a marker meant for the runtime */
    Prose prose;           /* of text */
    bool closing_gap;      /* the white space after a marker is being dropped */
    const Marker *thought; /* set while inside reasoning */
    bool thought_begun;    /* some of that reasoning has been passed on */
    const Prompt *prompt;  /* NULL unless written calls are taken */
    json_t *calls;
    BraceWalk walk;
    size_t walk_start;
    size_t walk_end;
    bool opens[UCHAR_MAX + 1]; /* for each byte: some marker begins with it */
    size_t closer_from[];      /* for each marker: its closer is nowhere from at up to here */
};

Filter *filter_new(GString *text, GString *reasoning)
{
    size_t n_markers = 0;
    while (markers[n_markers].opener)
        n_markers++;

    Filter *filter = g_malloc0(sizeof *filter + n_markers * sizeof *filter->closer_from);
    filter->text = text;
    filter->reasoning = reasoning;
    filter->raw = g_string_new(NULL);
    for (size_t i = 0; i < n_markers; i++)
        filter->opens[(unsigned char)markers[i].opener[0]] = true;
    return filter;
}

void filter_take_calls(Filter *filter, const Prompt *prompt, json_t *calls)
{
    filter->prompt = prompt;
    filter->calls = calls;
}

void filter_free(Filter *filter)
{
    if (!filter)
        return;
    g_string_free(filter->raw, true);
    g_free(filter);
}

/* The answer to a question about bytes that have not come. */
static Match no_or_undecided(const Filter *filter)
{
    return filter->finished ? MATCH_NO : MATCH_UNDECIDED;
}

/* On a match, moves *at past the literal. */
static Match match_literal(const Filter *filter, size_t *at, const char *literal)
{
    size_t length = strlen(literal);
    size_t available = MIN(length, filter->raw->len - *at);
    if (memcmp(filter->raw->str + *at, literal, available) != 0)
        return MATCH_NO;
    if (available < length)
        return no_or_undecided(filter);
    *at += length;
    return MATCH_YES;
}

static size_t skip_gap(const Filter *filter, size_t at, const char *spaces)
{
    const size_t limit = MIN(at + MAX_GAP, filter->raw->len);
    while (at < limit && strchr(spaces, filter->raw->str[at]))
        at++;
    return at;
}

/* Sets *at to where the closer is, or to where it may yet start. */
static Match find_closer(Filter *filter, const Marker *marker, size_t *at)
{
    size_t *from = &filter->closer_from[marker - markers];
    for (*from = MAX(*from, *at); *from < filter->raw->len; ++*from) {
        size_t probe = *from;
        Match match = match_literal(filter, &probe, marker->closer);
        if (match != MATCH_NO) {
            *at = *from;
            return match;
        }
    }
    *at = *from;
    return no_or_undecided(filter);
}

/* Reasoning that opens the answer is passed on as it comes. Further in, the tag may only be
 * mentioned, so it counts once it has been closed. */
static Match match_reasoning(Filter *filter, const Marker *marker, size_t at)
{
    if (!filter->prose.last_visible)
        return MATCH_YES;
    char next = filter->raw->str[at];
    if (filter->prose.line_visible && next && strchr(" ,.;:)'", next))
        return MATCH_NO;
    return find_closer(filter, marker, &at);
}

/* A signal word ends its line, or stands between sentences. */
static Match match_word(const Filter *filter, size_t *end)
{
    const Prose *prose = &filter->prose;
    bool after_marker = filter->at == filter->marker_end;
    bool after_sentence = !prose->line_visible || strchr(".!?", prose->last_visible);
    if (prose->last && !g_ascii_isspace(prose->last) && !after_marker)
        return MATCH_NO;
    if (after_sentence && filter->raw->str[*end] == '.')
        ++*end;

    size_t next_at = skip_gap(filter, *end, " \t\r");
    char next = filter->raw->str[next_at];
    if (!next)
        return filter->finished ? MATCH_YES : MATCH_UNDECIDED;
    bool before_sentence = next_at > *end && (g_ascii_isupper(next) || strchr("[{<", next));
    return g_ascii_isspace(next) || (after_sentence && before_sentence) ? MATCH_YES : MATCH_NO;
}

/* *end comes in at an opening brace, and goes out past the object. */
static Match match_object(Filter *filter, const Marker *marker, size_t *end)
{
    const size_t start = *end;
    if (filter->walk_start != start) {
        filter->walk = (BraceWalk){ 0 };
        filter->walk_start = filter->walk_end = start;
    }
    size_t limit = MIN(filter->raw->len, start + MAX_OBJECT);
    filter->walk_end +=
        braces_walk(&filter->walk, filter->raw->str + filter->walk_end, limit - filter->walk_end);
    if (!filter->walk.closed && limit < start + MAX_OBJECT && !filter->finished)
        return MATCH_UNDECIDED;

    *end = filter->walk_end;
    if (filter->walk.closed && marker_fits(marker, filter->raw->str + start, *end - start))
        return MATCH_YES;
    filter->plain_until = *end;
    return MATCH_NO;
}

static Match match_tagged(Filter *filter, const Marker *marker, size_t *end)
{
    *end = skip_gap(filter, *end, " \t\r\n");
    size_t inside = *end;
    Match brace = match_literal(filter, &inside, "{");
    return brace == MATCH_YES ? match_object(filter, marker, end) : brace;
}

static Match match_member_name(const Filter *filter, const Marker *marker, size_t at)
{
    Match match = match_literal(filter, &at, "\"");
    if (match != MATCH_YES)
        return match;
    for (const ShapeMember *member = marker->shape; member->name; member++) {
        match = match_literal(filter, &at, member->name);
        if (match != MATCH_NO)
            break;
    }
    return match;
}

/* An object that is a value in something larger is ordinary. So is one whose first member is not
 * in the shape, which lets almost all JSON through after a few bytes. */
static Match match_bare(Filter *filter, const Marker *marker, size_t *end)
{
    char before = filter->prose.last_visible;
    if (before && strchr(":,[(=", before))
        return MATCH_NO;
    Match name = match_member_name(filter, marker, skip_gap(filter, *end, " \t\r\n"));
    *end = filter->at;
    Match object = name == MATCH_YES ? match_object(filter, marker, end) : name;

    /* One that is the whole reply is what was asked for. */
    bool is_alone = object == MATCH_YES && !before && !filter->signalled &&
                    !filter->raw->str[skip_gap(filter, *end, " \t\r\n")];
    if (is_alone && filter->finished)
        filter->plain_until = *end;
    return is_alone ? no_or_undecided(filter) : object;
}

/* *end comes in past the opener, and goes out past all that is to be dropped. */
static Match match_rest(Filter *filter, const Marker *marker, size_t *end)
{
    switch (marker->kind) {
    case MARKER_REASONING:
        return match_reasoning(filter, marker, *end);
    case MARKER_LEFTOVER:
        return filter->prose.last_visible ? MATCH_NO : MATCH_YES;
    case MARKER_WORD:
        return match_word(filter, end);
    case MARKER_TAGGED:
        return match_tagged(filter, marker, end);
    case MARKER_BARE:
        return match_bare(filter, marker, end);
    case MARKER_TOKEN:
        break;
    }
    return MATCH_YES;
}

static void drop_until(Filter *filter, size_t end)
{
    filter->at = filter->marker_end = end;
    filter->closing_gap = !filter->prose.last || g_ascii_isspace(filter->prose.last);
}

/* A call's arguments may be a whole file, so it is read once, when the answer is complete. */
static Match take_call(Filter *filter)
{
    const char *text = filter->raw->str + filter->at;
    Match begins = filter->prompt ? written_begins(text, !filter->prose.line_visible) : MATCH_NO;
    if (begins == MATCH_NO || prose_is_literal(&filter->prose))
        return MATCH_NO;
    if (begins == MATCH_UNDECIDED || !filter->finished)
        return no_or_undecided(filter);

    size_t length = filter->raw->len - filter->at;
    if (!written_read(text, &length, filter->prompt, filter->calls)) {
        filter->plain_until = filter->at + length;
        return MATCH_NO;
    }
    drop_until(filter, filter->at + length);
    return MATCH_YES;
}

/* Drops the call or marker that starts here, if there is one. */
static Match take_marker(Filter *filter)
{
    Match call = take_call(filter);
    if (call != MATCH_NO)
        return call;

    const char byte = filter->raw->str[filter->at];
    if (!filter->opens[(unsigned char)byte])
        return MATCH_NO;
    for (const Marker *marker = markers; marker->opener; marker++) {
        if (marker->opener[0] != byte || prose_is_literal(&filter->prose))
            continue;
        size_t end = filter->at;
        Match match = match_literal(filter, &end, marker->opener);
        if (match == MATCH_YES)
            match = match_rest(filter, marker, &end);
        if (match == MATCH_YES) {
            drop_until(filter, end);
            filter->thought = marker->kind == MARKER_REASONING ? marker : NULL;
            filter->thought_begun = false;
            filter->signalled |= marker->kind == MARKER_WORD || marker->kind == MARKER_TAGGED ||
                                 marker->kind == MARKER_BARE;
        }
        if (match != MATCH_NO)
            return match;
    }
    return MATCH_NO;
}

/* Passes reasoning on. Returns false if it needs more input. */
static bool take_reasoning(Filter *filter)
{
    size_t end = filter->at;
    Match closer = find_closer(filter, filter->thought, &end);

    while (!filter->thought_begun && filter->at < end &&
           g_ascii_isspace(filter->raw->str[filter->at]))
        filter->at++;
    if (!filter->thought_begun && filter->at < end) {
        filter->thought_begun = true;
        if (filter->reasoning->len > 0)
            g_string_append(filter->reasoning, "\n\n");
    }
    g_string_append_len(filter->reasoning, filter->raw->str + filter->at,
                        (gssize)(end - filter->at));
    filter->at = end;

    if (closer == MATCH_YES) {
        filter->at = filter->marker_end = end + strlen(filter->thought->closer);
        filter->thought = NULL;
    }
    return closer == MATCH_YES;
}

static void show(Filter *filter, char byte)
{
    g_string_append_c(filter->text, byte);
    prose_add(&filter->prose, byte);
}

/* White space at the very start waits for the answer, since a marker there takes it along. */
static void show_leading_space(Filter *filter)
{
    if (!filter->prose.last && filter->marker_end == 0)
        for (size_t i = 0; i < filter->at; i++)
            show(filter, filter->raw->str[i]);
}

/* A marker leaves no double space behind, nor an empty line where it had one to itself. */
static bool closes_gap(Filter *filter, char byte)
{
    bool dropped = filter->closing_gap && g_ascii_isspace(byte) &&
                   !(byte == '\n' && filter->prose.line_visible);
    filter->closing_gap = dropped && byte != '\n';
    return dropped;
}

static void take_byte(Filter *filter)
{
    const char byte = filter->raw->str[filter->at];
    bool leading = !filter->prose.last && g_ascii_isspace(byte);
    if (!leading && !closes_gap(filter, byte)) {
        show_leading_space(filter);
        show(filter, byte);
    }
    filter->at++;
}

static void advance(Filter *filter)
{
    while (filter->at < filter->raw->len) {
        if (filter->thought) {
            if (!take_reasoning(filter))
                return;
            continue;
        }
        Match match = filter->at < filter->plain_until ? MATCH_NO : take_marker(filter);
        if (match == MATCH_UNDECIDED)
            return;
        if (match == MATCH_NO)
            take_byte(filter);
    }
}

void filter_feed(Filter *filter, const char *piece, size_t length)
{
    g_string_append_len(filter->raw, piece, (gssize)length);
    advance(filter);
}

bool filter_finish(Filter *filter)
{
    filter->finished = true;
    advance(filter);
    show_leading_space(filter);
    return filter->signalled;
}
