#include "services/chat/model/scripted.h"

#include "services/chat/model/failure.h"
#include "services/chat/model/rehearsal.h"

enum { WORD_MS = 15, SLOW_WORD_MS = 400, BUSY_WAIT_MS = 3000 };

#define UNDONE                                                                                     \
    "That was not done; the step above says why. A real model would try another way, or ask you."

typedef struct {
    const char *cue; /* a word in the person's message; NULL in the last scene, which needs none */
    const char *reasoning;
    const char *text;
    int word_ms;
    const char *failure; /* what it fails with after the text, or NULL */
    ModelError code;
    const char *tool; /* what it calls after the text, or NULL */
    const char *arguments;
    const char *sequel; /* what it says once the call has worked */
} Scene;

static const Scene scenes[] = {
    {
        .cue = "slow",
        .text = "This scripted reply is slow on purpose. While it arrives you can stop it, send "
                "another message to see it queue, or reload the page. The reply is written on the "
                "server, so it carries on even if you close the window, and it will be here when "
                "you come back.",
        .word_ms = SLOW_WORD_MS,
    },
    {
        .cue = "fail",
        .text = "This scripted reply is about to break off, as a real one does when",
        .word_ms = WORD_MS,
        .failure = "The scripted provider failed because you asked it to. Your message is safe: "
                   "send another, or retry this one to see it fail again.",
        .code = MODEL_ERROR_REFUSED,
    },
    {
        .cue = "busy",
        .failure = "The scripted provider is acting busy because you asked it to. A real one "
                   "would usually answer on a later try.",
        .code = MODEL_ERROR_TRANSIENT,
    },
    { .cue = "silent" },
    {
        .cue = "code",
        .text = "Here is a scripted example. Code is highlighted as it streams:\n\n"
                "```python\n"
                "def covey_size(birds):\n"
                "    \"\"\"Count the partridges in a list of birds.\"\"\"\n"
                "    return sum(1 for bird in birds if bird == \"partridge\")\n"
                "\n"
                "print(covey_size([\"partridge\", \"wren\", \"partridge\"]))  # 2\n"
                "```\n\n"
                "A real model would write what you asked for, in place of `covey_size`.",
        .word_ms = WORD_MS,
    },
    {
        .cue = "think",
        .reasoning = "This is where a model works things out. Take 17 × 24: 17 × 20 is 340, "
                     "17 × 4 is 68, and together they make 408.",
        .text = "17 × 24 = **408**.\n\n"
                "The sum is scripted, but the layout is real: a model's reasoning is kept apart "
                "from its answer, and you can open it if you want to see the steps.",
        .word_ms = WORD_MS * 2,
    },
    {
        .cue = "write",
        .text = "I will write a small file in this chat's folder.",
        .word_ms = WORD_MS,
        .tool = "write_file",
        .arguments =
            "{\"path\":\"covey-demo/birds.txt\",\"content\":\"partridge\\nwren\\npartridge\\n\"}",
        .sequel =
            "The call was scripted, but `covey-demo/birds.txt` is real. Open the step above to see what was written.",
    },
    {
        .cue = "command",
        .text = "I will run a command in the sandbox.",
        .word_ms = WORD_MS,
        .tool = "shell",
        .arguments = "{\"command\":\"date; pwd; ls\"}",
        .sequel =
            "That really ran, in a sandbox where only this chat's folder can be changed. Open the step above to see its output.",
    },
    {
        .cue = "question",
        .tool = "ask_human",
        .arguments = "{\"question\":\"What is your favourite bird?\"}",
        .word_ms = WORD_MS,
        .sequel =
            "A real model would now go on with your answer. The run would have waited for it even across a restart.",
    },
    {
        .cue = "approve",
        .text = "I would like to list your chats, which needs your approval.",
        .word_ms = WORD_MS,
        .tool = "use_tool",
        .arguments = "{\"name\":\"chats_list\",\"arguments\":{\"limit\":3}}",
        .sequel =
            "The call ran once, with the arguments that you saw. An agent's settings say which tools are allowed, ask first or are off.",
    },
    {
        .reasoning = "Nothing in this message is one of my cues, so I will give the tour.",
        .text = "Hello! I am Covey's **scripted demo, not a model**. I cannot understand you; I "
                "play fixed replies so that you can look around without a key.\n\n"
                "### Things to try\n\n"
                "| Say | To see |\n"
                "|---|---|\n"
                "| `code` | Highlighted code |\n"
                "| `think` | Reasoning, kept apart from the answer |\n"
                "| `slow` | A reply that you have time to stop, or to queue a message behind |\n"
                "| `write` | A tool that writes a file |\n"
                "| `command` | A command, run in the sandbox |\n"
                "| `question` | An agent that asks you something, and waits |\n"
                "| `approve` | A tool that needs your approval |\n"
                "| `fail` | A reply that breaks off |\n"
                "| `busy` | Covey waiting for a busy provider, and trying again |\n"
                "| `silent` | An agent that chooses not to answer |\n\n"
                "### For real answers\n\n"
                "1. Add a provider: a hosted one with a key, or a model on your own machine.\n"
                "2. Choose its model in this agent's settings.\n\n"
                "You can also chat from a terminal:\n\n"
                "```sh\n"
                "covey chat\n"
                "```",
        .word_ms = WORD_MS,
    },
};

static bool has_word(const char *text, const char *word)
{
    for (const char *at = strcasestr(text, word); at; at = strcasestr(at + 1, word))
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return true;
    return false;
}

/* The scene whose call has just been answered, or NULL. The answer to a question comes twice: as
 * the result, and as the person's message. */
static const Scene *find_caller(const Prompt *prompt, const PromptMessage **result)
{
    size_t end = prompt->n_messages;
    bool has_message = end > 0 && prompt->messages[end - 1].role == PROMPT_USER;
    end -= has_message;
    if (end < 2 || prompt->messages[end - 1].role != PROMPT_TOOL)
        return NULL;

    *result = &prompt->messages[end - 1];
    const json_t *call = json_array_get(prompt->messages[end - 2].tool_calls, 0);
    if (has_message && ((*result)->is_error || !json_has_text(call, "name", "ask_human")))
        return NULL;
    for (const Scene *scene = scenes; scene->cue; scene++)
        if (scene->tool && json_has_text(call, "name", scene->tool))
            return scene;
    return NULL;
}

static Scene choose_scene(const Prompt *prompt)
{
    const PromptMessage *result = NULL;
    const Scene *caller = find_caller(prompt, &result);
    if (caller)
        return (Scene){ .text = result->is_error ? UNDONE : caller->sequel, .word_ms = WORD_MS };

    const PromptMessage *last =
        prompt->n_messages > 0 ? &prompt->messages[prompt->n_messages - 1] : NULL;
    const char *said = last && last->role == PROMPT_USER ? last->text : "";
    const Scene *scene = scenes;
    while (scene->cue && !has_word(said, scene->cue))
        scene++;
    return *scene;
}

/* Adds the lines to out, which is part of the reply, a word at a time. */
static bool recite(const ModelCall *call, const Scene *scene, const char *lines, Reply *reply,
                   GString *out, GError **error)
{
    g_auto(Cancel) never = { 0 };
    for (const char *at = lines; at && *at;) {
        if (!cancel_sleep(call->cancel ? call->cancel : &never, scene->word_ms, error))
            return false;
        size_t length = strspn(at, " \n");
        length += strcspn(at + length, " \n");
        g_string_append_len(out, at, (gssize)length);
        at += length;
        if (call->progress)
            call->progress(reply, call->data);
    }
    return true;
}

bool scripted_call(const ModelCall *call, Reply *reply, GError **error)
{
    if (g_strcmp0(call->prompt->model, REHEARSAL_MODEL) == 0) {
        rehearsal_reply(call->prompt, reply->text);
        return true;
    }
    const Scene chosen = choose_scene(call->prompt);
    const Scene *scene = &chosen;
    if (!recite(call, scene, scene->reasoning, reply, reply->reasoning, error) ||
        !recite(call, scene, scene->text, reply, reply->text, error))
        return false;
    if (scene->tool)
        json_array_append_new(reply->tool_calls,
                              json_pack("{ss ss ss}", "id", "scripted", "name", scene->tool,
                                        "arguments", scene->arguments));
    if (!scene->failure)
        return true;
    reply->retry_after_ms = scene->code == MODEL_ERROR_TRANSIENT ? BUSY_WAIT_MS : 0;
    return model_fail(error, scene->code, "%s", scene->failure);
}
