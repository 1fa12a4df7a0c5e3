#include "services/chat/model/written.h"

#include "services/chat/model/braces.h"

#define SPACES " \t\r\n"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define FUNCTION "<function="
#define PARAMETER "<parameter="

enum { MAX_GAP = 16, MAX_HARMONY_HEADER = 64 };

typedef struct {
    const char *at;
    const char *end;
    const Prompt *prompt;
    json_t *calls;
} Reader;

/* g_str_has_prefix() would measure all the rest of the answer each time. */
static bool starts_with(const char *text, const char *literal)
{
    return strncmp(text, literal, strlen(literal)) == 0;
}

static bool take(Reader *reader, const char *literal)
{
    const char *at = reader->at + strspn(reader->at, SPACES);
    if (!starts_with(at, literal))
        return false;
    reader->at = at + strlen(literal);
    return true;
}

static char peek(const Reader *reader)
{
    return reader->at[strspn(reader->at, SPACES)];
}

static json_t *take_object(Reader *reader)
{
    if (peek(reader) != '{')
        return NULL;
    const char *start = reader->at;
    reader->at += braces_walk(&(BraceWalk){ 0 }, start, (size_t)(reader->end - start));
    return json_parse(start, (size_t)(reader->at - start), NULL);
}

static char *take_name(Reader *reader)
{
    const char *start = reader->at;
    reader->at += strspn(start, NAME_CHARACTERS);
    return g_strndup(start, (size_t)(reader->at - start));
}

static const PromptTool *find_tool(const Prompt *prompt, const char *name)
{
    for (size_t i = 0; i < prompt->n_tools; i++)
        if (g_strcmp0(prompt->tools[i].name, name) == 0)
            return &prompt->tools[i];
    return NULL;
}

static bool add_call(Reader *reader, const char *name, json_t *arguments)
{
    if (!find_tool(reader->prompt, name) ||
        !(json_is_object(arguments) || json_is_string(arguments)))
        return false;
    json_array_append_new(reader->calls,
                          json_pack("{ss sO}", "name", name, "arguments", arguments));
    return true;
}

/* JSON */

static bool add_described_call(Reader *reader, const json_t *object)
{
    const json_t *call = json_object_get(object, "function") ?: object;
    json_t *arguments = json_object_get(call, "arguments") ?: json_object_get(call, "parameters");
    json_auto_t *none = json_object();
    return add_call(reader, json_get_text(call, "name"), arguments ?: json_object_get(call, "input") ?: none);
}

static bool read_described(Reader *reader)
{
    json_auto_t *object = take_object(reader);
    return add_described_call(reader, object);
}

static bool read_list(Reader *reader)
{
    json_auto_t *object = take_object(reader);
    const json_t *list = json_object_get(object, "tool_calls");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_described_call(reader, json_array_get(list, i)))
            return false;
    return json_array_size(list) > 0;
}

static bool read_harmony(Reader *reader)
{
    reader->at = strchr(reader->at, '.') + 1;
    g_autofree char *name = take_name(reader);
    const char *brace =
        memchr(reader->at, '{', MIN(MAX_HARMONY_HEADER, (size_t)(reader->end - reader->at)));
    if (!brace)
        return false;
    reader->at = brace;
    json_auto_t *arguments = take_object(reader);
    take(reader, "<|call|>");
    return add_call(reader, name, arguments);
}

/* Tags */

/* A value that has its own closer may hold the others. */
static const char *end_of_value(const Reader *reader)
{
    const char *other = NULL;
    const char *at = reader->at;
    for (; (at = strchrnul(at, '<')) < reader->end && !starts_with(at, PARAMETER); at++) {
        if (starts_with(at, "</parameter>"))
            return at;
        if (!other && (starts_with(at, "</function>") || starts_with(at, "</tool_call>")))
            other = at;
    }
    return other ?: at;
}

/* Everything is written bare, so only the schema tells 5 from "5". */
static json_t *take_value(Reader *reader, const json_t *schema)
{
    const char *start = reader->at + (*reader->at == '\n');
    reader->at = end_of_value(reader);
    size_t length = (size_t)(reader->at - start);
    if (length > 0 && start[length - 1] == '\n')
        length--;

    const json_t *type = json_object_get(schema, "type");
    bool is_text = g_strcmp0(json_string_value(json_array_get(type, 0) ?: type), "string") == 0;
    return (is_text ? NULL : json_parse(start, length, NULL))
               ?: json_stringn_nocheck(start, length);
}

static json_t *take_parameters(Reader *reader, const PromptTool *tool)
{
    const json_t *properties = json_object_get(tool->parameters, "properties");
    json_auto_t *arguments = json_object();
    while (take(reader, PARAMETER)) {
        g_autofree char *key = take_name(reader);
        if (!take(reader, ">"))
            return NULL;
        json_object_set_new(arguments, key, take_value(reader, json_object_get(properties, key)));
        take(reader, "</parameter>");
    }
    /* With neither parameters nor a closer, the tag is only being talked about. */
    return json_object_size(arguments) > 0 || peek(reader) == '<' ? g_steal_pointer(&arguments)
                                                                  : NULL;
}

static bool read_function(Reader *reader)
{
    take(reader, FUNCTION);
    g_autofree char *name = take_name(reader);
    const PromptTool *tool = find_tool(reader->prompt, name);
    if (!tool || !take(reader, ">"))
        return false;
    json_auto_t *arguments =
        peek(reader) == '{' ? take_object(reader) : take_parameters(reader, tool);
    take(reader, "</function>");
    return add_call(reader, name, arguments);
}

static bool read_wrapped(Reader *reader)
{
    const char *name = reader->at + 1;
    reader->at = strchr(name, '>') + 1;
    g_autofree char *closer = g_strdup_printf("</%.*s", (int)(reader->at - name), name);

    bool is_call = peek(reader) == '{' ? read_described(reader) : read_function(reader);
    take(reader, closer);
    return is_call;
}

typedef struct {
    const char *opener; /* a space stands for any white space, or none */
    bool (*read)(Reader *reader);
} Form;

static const Form forms[] = {
    { "<tool_call> {", read_wrapped },
    { "<tool_call> " FUNCTION, read_wrapped },
    { "<tool_use> {", read_wrapped },
    { "<tool_use> " FUNCTION, read_wrapped },
    { "<function_call> {", read_wrapped },
    { "<function_call> " FUNCTION, read_wrapped },
    { FUNCTION, read_function },
    { "{ \"tool_calls\"", read_list },
    { "<|channel|>commentary to=functions.", read_harmony },
    { "<|channel|>analysis to=functions.", read_harmony },
    { "<|start|>assistant to=functions.", read_harmony },
    /* What is left of those when the server drops its control tokens. */
    { "commentary to=functions.", read_harmony },
    { "to=functions.", read_harmony },
};

static Match match_opener(const char *text, const char *opener)
{
    for (; *opener; opener++) {
        for (int gap = 0; *opener == ' ' && gap < MAX_GAP && *text && strchr(SPACES, *text); gap++)
            text++;
        if (!*text)
            return MATCH_UNDECIDED;
        if (*opener != ' ' && *text++ != *opener)
            return MATCH_NO;
    }
    return MATCH_YES;
}

Match written_begins(const char *text, bool opens_line)
{
    Match match = MATCH_NO;
    if (opens_line || *text == '<' || *text == '{')
        for (size_t i = 0; i < G_N_ELEMENTS(forms) && match == MATCH_NO; i++)
            match = match_opener(text, forms[i].opener);
    return match;
}

bool written_read(const char *text, size_t *length, const Prompt *prompt, json_t *calls)
{
    const Form *form = forms;
    while (match_opener(text, form->opener) != MATCH_YES)
        form++;

    json_auto_t *found = json_array();
    Reader reader = { text, text + *length, prompt, found };
    bool is_call = form->read(&reader);
    if (is_call)
        json_array_extend(calls, found);
    *length = (size_t)(reader.at - text);
    return is_call;
}
