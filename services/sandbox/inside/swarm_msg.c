#include "services/sandbox/inside/swarm_msg.h"

#include "common/error.h"
#include "common/sandbox/question.h"
#include "common/text.h"
#include "services/sandbox/inside/ask.h"

#include <errno.h>
#include <stdio.h>
#include <sysexits.h>

static const char usage[] =
    "Usage: swarm-msg send NAME [TEXT | -f FILE]   Send a message along an edge\n"
    "       swarm-msg broadcast [TEXT | -f FILE]   Send one along every edge\n"
    "       swarm-msg ask OBJECT [TEXT | -f FILE]  Wait up to 30 s for an object's reply\n"
    "       swarm-msg list                         Name the members that you can reach\n"
    "With no text, or with -, the message is standard input.";

typedef struct {
    const char *name;
    bool has_target;
    bool has_text;
    bool prints_json;
} Verb;

static const Verb verbs[] = {
    { "send", .has_target = true, .has_text = true },
    { "broadcast", .has_text = true },
    { "ask", .has_target = true, .has_text = true, .prints_json = true },
    { .name = "list" },
};

static const Verb *find_verb(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_strcmp0(name, verbs[i].name) == 0)
            return &verbs[i];
    return NULL;
}

/* Reads no more than a question can hold, which is then refused for its length. */
static json_t *read_file(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    g_autofree char *bytes = g_malloc(QUESTION_MAX_BYTES);
    size_t length = file ? fread(bytes, 1, QUESTION_MAX_BYTES, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return fail_null(error, APP_ERROR_INVALID, "%s: %s.", path, g_strerror(failure));

    g_autofree char *content = text_from_bytes(bytes, length);
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_file(text, content);
    return json_string(text->str);
}

static json_t *read_text(char **words, GError **error)
{
    if (!words[0] || (g_str_equal(words[0], "-") && !words[1]))
        return read_file("-", error);
    if (g_str_equal(words[0], "-f"))
        return words[1] && !words[2] ? read_file(words[1], error)
                                     : fail_null(error, APP_ERROR_MALFORMED, "%s", usage);
    g_autofree char *joined = g_strjoinv(" ", words);
    return json_from_string(joined);
}

static json_t *ask(const Verb *verb, char **words, GError **error)
{
    if (!verb || (verb->has_target && !words[0]) || (!verb->has_text && words[0]))
        return fail_null(error, APP_ERROR_MALFORMED, "%s", usage);

    json_auto_t *question = json_pack("{s:s}", "swarm", verb->name);
    if (verb->has_target)
        json_object_set_new(question, "to", json_from_string(words[0]));
    if (verb->has_text &&
        json_object_set_new(question, "text", read_text(words + verb->has_target, error)) < 0)
        return NULL;
    return ask_caller(question, error);
}

static const char *explain(const GError *error)
{
    if (error_is(error, APP_ERROR_NOT_FOUND))
        return "This command is not in a swarm. swarm-msg works in the shell commands of a swarm's "
               "agent, but not in background ones.";
    return error ? error->message : NULL;
}

/* A reply that is a JSON object or list is given as one, so that a script need parse only once. */
static json_t *as_result(const char *reply)
{
    json_t *parsed = reply ? json_loads(reply, 0, NULL) : NULL;
    return parsed ?: json_pack("s?", reply);
}

static void print_json(const json_t *answer, const GError *error)
{
    const char *reply = json_get_text(answer, "text");
    bool timeout = json_get_bool(answer, "timeout");
    json_auto_t *outcome =
        json_pack("{s:b, s:o, s:s?, s:b}", "ok", reply != NULL, "result", as_result(reply), "error",
                  timeout ? "No reply came in time." : explain(error), "timeout", timeout);
    g_autofree char *line = json_format(outcome);
    puts(line);
}

int swarm_msg_main(int argc, char **argv)
{
    if (argc == 2 && g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1])) {
        puts(usage);
        return EXIT_SUCCESS;
    }
    const Verb *verb = find_verb(argv[1]);
    g_autoptr(GError) error = NULL;
    json_auto_t *answer = ask(verb, argv + MIN(argc, 2), &error);
    const char *text = json_get_text(answer, "text");

    if (verb && verb->prints_json)
        print_json(answer, error);
    else if (error)
        fprintf(stderr, "%s\n", explain(error));
    else if (text && *text)
        puts(text);

    if (error_is(error, APP_ERROR_MALFORMED))
        return EX_USAGE;
    return text ? EXIT_SUCCESS : EXIT_FAILURE;
}
