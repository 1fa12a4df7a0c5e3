#include "services/chat/model/prose.h"

#include <glib.h>

enum { FENCE_LENGTH = 3, CODE_INDENT = 4 };

static bool is_fence(const ProseRun *run)
{
    return run->opens_line && run->length >= FENCE_LENGTH;
}

static bool closes_code(const Prose *prose, const ProseRun *run)
{
    if (run->mark != prose->code.mark)
        return false;
    return prose->fenced ? run->opens_line && run->length >= prose->code.length
                         : run->length == prose->code.length;
}

static void end_run(Prose *prose)
{
    if (closes_code(prose, &prose->run)) {
        prose->code = (ProseRun){ 0 };
        prose->fenced = false;
    } else if (!prose->code.mark && (prose->run.mark == '`' || is_fence(&prose->run))) {
        prose->code = prose->run;
    }
    prose->run = (ProseRun){ 0 };
}

/* Spans and quotes end with their line, so a stray mark has no effect beyond it. */
static void end_line(Prose *prose)
{
    prose->fenced = is_fence(&prose->code);
    if (!prose->fenced)
        prose->code = (ProseRun){ 0 };
    prose->indent = 0;
    prose->line_visible = prose->line_has_text = prose->quoted = false;
}

static void add_visible(Prose *prose, char byte)
{
    if (byte == '`' || byte == '~') {
        if (!prose->run.mark)
            prose->run = (ProseRun){ .mark = byte, .opens_line = !prose->line_has_text };
        prose->run.length++;
    } else if (byte == '"' && prose->last != '\\' && !prose->code.mark) {
        prose->quoted = !prose->quoted;
    }
    prose->last_visible = byte;
    prose->line_visible = true;
    /* A fence may open inside a list or a quote, but only a bare one closes. */
    if (!prose->line_has_text && byte != '>')
        prose->line_has_text = prose->fenced || !strchr("-*+0123456789.)", byte);
}

void prose_add(Prose *prose, char byte)
{
    if (prose->run.mark && byte != prose->run.mark)
        end_run(prose);

    if (byte == '\n')
        end_line(prose);
    else if (!g_ascii_isspace(byte))
        add_visible(prose, byte);
    else if (!prose->line_visible)
        prose->indent += byte == '\t' ? CODE_INDENT : 1;
    prose->last = byte;
}

bool prose_is_literal(Prose *prose)
{
    if (prose->run.mark)
        end_run(prose);
    return prose->code.mark || prose->quoted || prose->indent >= CODE_INDENT;
}
