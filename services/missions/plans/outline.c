#include "services/missions/plans/outline.h"

#include "common/text.h"

enum { TAB_WIDTH = 4, LEVEL_BOLD = MAX_HASHES + 1, LEVEL_PLAIN, MATCHED_BYTES = 400 };

static Pattern hashes = { .source = "#{1,6}\\s+|#{2,6}(?=\\w)" };
static Pattern bold_line = { .source = "\\*\\*[^*]+\\*\\*:?$" };
static Pattern label_line = { .source = "(step|task) \\d+\\s*[-–—:.)]|[\\w -]{1,30}:$" };
static Pattern rule = { .source = "([-*_=] ?)\\1{1,}[-*_= ]+$" };
static Pattern number = {
    .source =
        "(\\*\\*(?=\\d))?(\\(?\\d{1,4}(\\.\\d+)*[.)](\\s+|(?=[^\\d\\s]))|\\d+\\.\\d+\\s+(?=(?-i)\\p{Lu}))"
};
static Pattern bullet = { .source = "[-*+–—](\\s+|$|(?=\\[))|[•◦▪]\\s*" };
static Pattern box = { .source = "(\\[[ x]?\\](?!\\()|[☐☑✅⬜]\\x{fe0f}?)\\s*" };
static Pattern tick = { .source = "\\[x\\]|[☑✅]|~~" };

const GRegex *pattern_regex(Pattern *pattern)
{
    if (g_once_init_enter(&pattern->compiled))
        g_once_init_leave(&pattern->compiled,
                          g_regex_new(pattern->source, G_REGEX_CASELESS, 0, NULL));
    return pattern->compiled;
}

int pattern_match(Pattern *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = -1;
    if (g_regex_match_full(pattern_regex(pattern), text, (gssize)text_fit(text, MATCHED_BYTES), 0,
                           G_REGEX_MATCH_ANCHORED, &match, NULL))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return end;
}

static bool take(Line *line, Pattern *marker)
{
    int length = pattern_match(marker, line->text);
    line->text += MAX(length, 0);
    return length >= 0;
}

static Line measure(const char *whole)
{
    Line line = { .whole = whole, .text = whole };
    for (gunichar c = 0; g_unichar_isspace(c = g_utf8_get_char(line.text));
         line.text = g_utf8_next_char(line.text))
        line.indent += c == '\t' ? TAB_WIDTH : 1;
    line.kind = *line.text ? LINE_TEXT : LINE_BLANK;
    return line;
}

static bool read_item(Line *line)
{
    /* In "**1. Title**" the number stays, or the bold would lose its start. */
    line->numbered =
        *line->text == '*' ? pattern_match(&number, line->text) >= 0 : take(line, &number);
    bool is_marked = line->numbered || take(line, &bullet);
    line->ticked = pattern_match(&tick, line->text) >= 0;
    line->boxed = take(line, &box);
    return is_marked || line->boxed;
}

static int heading_level(Line *line)
{
    int n_hashes = (int)strspn(line->text, "#");
    if (line->indent < TAB_WIDTH && take(line, &hashes))
        return n_hashes;
    if (line->indent > 0)
        return 0;
    if (pattern_match(&bold_line, line->text) >= 0)
        return LEVEL_BOLD;
    return g_ascii_isalpha(*line->text) && pattern_match(&label_line, line->text) >= 0 ? LEVEL_PLAIN
                                                                                       : 0;
}

/* A rule straight under a line of text makes that a heading. */
static void read_rule(Line *line, Line *above)
{
    bool underlines =
        above && above->kind == LINE_TEXT && above->indent == 0 && !strchr(line->text, ' ');
    if (underlines && strchr("=-", *line->text)) {
        above->kind = LINE_HEADING;
        above->level = *line->text == '=' ? 1 : 2;
    }
    *line = measure("");
}

static void classify(Line *line, Line *above)
{
    if (pattern_match(&rule, line->text) >= 0)
        read_rule(line, above);
    else if ((line->level = heading_level(line)) > 0)
        line->kind = LINE_HEADING;
    else if (read_item(line))
        line->kind = LINE_ITEM;
}

/* What the lines so far have left open. */
typedef struct {
    const char *fence; /* the line that opened it */
    bool comment;
} Open;

static size_t fence_length(const char *text)
{
    size_t length = strspn(text, *text == '~' ? "~" : "`");
    return length >= 3 && !strchr(text + length, '`') ? length : 0;
}

/* True if the line is in a code block or a comment, where nothing is a heading or an item. */
static bool read_block(Line *line, Open *open)
{
    size_t length = fence_length(line->text);
    if (open->comment || (!open->fence && g_str_has_prefix(line->text, "<!--"))) {
        open->comment = !strstr(line->text, "-->");
        *line = measure("");
        return true;
    }
    if (!open->fence && length == 0)
        return false;
    line->kind = LINE_CODE;
    if (!open->fence)
        open->fence = line->text;
    else if (*line->text == *open->fence && !line->text[length] &&
             open->fence[length] != *open->fence && length > 0)
        open->fence = NULL;
    return true;
}

/* Models like to hand over a whole document inside a code block. */
static char *skip_preamble(char *text)
{
    text += strspn(text, "\n");
    if (g_str_has_prefix(text, "```markdown\n") || g_str_has_prefix(text, "```md\n")) {
        text = g_strchomp(strchr(text, '\n') + 1);
        if (g_str_has_suffix(text, "\n```"))
            text[strlen(text) - strlen("\n```")] = '\0';
    }
    static Pattern key = { .source = "---\\n[\\w-]+:" };
    char *end = pattern_match(&key, text) >= 0 ? strstr(text, "\n---\n") : NULL;
    return end ? end + strlen("\n---\n") : text;
}

GArray *outline_read(char *text)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    Open open = { 0 };
    for (char *rest = skip_preamble(text); rest;) {
        Line line = measure(g_strchomp(strsep(&rest, "\n")));
        if (!read_block(&line, &open) && line.kind != LINE_BLANK)
            classify(&line, lines->len > 0 ? &g_array_index(lines, Line, lines->len - 1) : NULL);
        g_array_append_val(lines, line);
    }
    return lines;
}
