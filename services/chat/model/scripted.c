#include "services/chat/model/scripted.h"

#include "services/chat/model/failure.h"

enum { WORD_MS = 15, SLOW_WORD_MS = 400, BUSY_WAIT_MS = 3000 };

typedef struct {
    const char *cue; /* a word in the person's message; NULL in the last scene, which needs none */
    const char *reasoning;
    const char *text;
    int word_ms;
    const char *failure; /* what it fails with after the text, or NULL */
    ModelError code;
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
        .reasoning = "Nothing in this message is one of my cues, so I will give the tour.",
        .text = "Hello! I am Covey's **scripted demo, not a model**. I cannot understand you; I "
                "play fixed replies so that you can look around without a key.\n\n"
                "### Things to try\n\n"
                "| Say | To see |\n"
                "|---|---|\n"
                "| `code` | Highlighted code |\n"
                "| `think` | Reasoning, kept apart from the answer |\n"
                "| `slow` | A reply that you have time to stop, or to queue a message behind |\n"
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

static const Scene *choose_scene(const Prompt *prompt)
{
    const char *said = prompt->n_messages > 0 ? prompt->messages[prompt->n_messages - 1].text : "";
    const Scene *scene = scenes;
    while (scene->cue && !has_word(said, scene->cue))
        scene++;
    return scene;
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
    const Scene *scene = choose_scene(call->prompt);
    if (!recite(call, scene, scene->reasoning, reply, reply->reasoning, error) ||
        !recite(call, scene, scene->text, reply, reply->text, error))
        return false;
    if (!scene->failure)
        return true;
    reply->retry_after_ms = scene->code == MODEL_ERROR_TRANSIENT ? BUSY_WAIT_MS : 0;
    return model_fail(error, scene->code, "%s", scene->failure);
}
