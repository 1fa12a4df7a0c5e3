/* composer.h - What the wire formats share in writing a request. */
#pragma once

#include "services/chat/model/model.h"

/* The parts of a request that a reply can be had without. Providers differ in which they take,
 * often from model to model, so one that is rejected by name is left out and the request sent
 * again. */
typedef enum {
    EXTRA_USAGE = 1 << 0,          /* asking for token counts */
    EXTRA_CACHE = 1 << 1,          /* asking for prompt caching */
    EXTRA_EFFORT = 1 << 2,         /* saying how hard to think */
    EXTRA_SUMMARY = 1 << 3,        /* asking for a summary of the reasoning */
    EXTRA_ENCRYPTED = 1 << 4,      /* asking for the reasoning in encrypted form */
    EXTRA_REPLAY = 1 << 5,         /* earlier reasoning */
    EXTRA_MAX_TOKENS = 1 << 6,     /* the output limit's older name, which more servers know */
    EXTRA_TOOLS = 1 << 7,          /* tools; without them, earlier calls are told as text */
    EXTRA_TOOL_FILES = 1 << 8,     /* images and documents in the results of tools */
    EXTRA_LONG_IDS = 1 << 9,       /* ids of calls that are not nine letters or digits */
    EXTRA_INTERRUPTION = 1 << 10,  /* a person's message straight after the result of a tool */
    EXTRA_THINKING = 1 << 11,      /* leaving the model free to think while it has tools */
    EXTRA_UNSIGNED = 1 << 12,      /* calls without a thought signature */
    EXTRA_UNREASONED = 1 << 13,    /* replies without reasoning_content, among tools */
    EXTRA_EARLIER_FILES = 1 << 14, /* images and documents in messages that have been answered */
} Extra;

#define FILE_LEFT_OUT "[The file is left out: your model does not accept it.]"

typedef struct {
    const Preset *preset;
    const Prompt *prompt;
    unsigned used;     /* the extras in the latest request */
    unsigned rejected; /* those never to be sent again */
} Composer;

/* Whether the extra may be sent. Ask only when about to send it. */
bool composer_use(Composer *composer, Extra extra);

/* Rules out the used extra that a provider's complaint names. Returns false if it names none. */
bool composer_retract(Composer *composer, const char *complaint);

/* Neighbouring messages of one role. Strict providers want roles to alternate, and refuse a
 * message with nothing in it. */
typedef struct {
    PromptRole role;
    const PromptMessage *first;
    const PromptMessage *end; /* past the last that is not empty */
} MessageGroup;

/* Moves a group, which starts zeroed, on to the next. Returns false after the last. */
bool composer_next_group(const Composer *composer, MessageGroup *group);

/* The tool calls that end an assistant's group, or NULL. Borrowed. */
static inline const json_t *group_calls(const MessageGroup *group)
{
    return json_array_size(group->end[-1].tool_calls) > 0 ? group->end[-1].tool_calls : NULL;
}

/* The rest return new references. */

typedef json_t *(*FilePart)(const PromptFile *file);

/* The group's texts as one string, joined by blank lines. */
json_t *group_text(const MessageGroup *group);

/* An array of the group's files, as file_part makes them, and its texts, as parts of text_type. */
json_t *group_parts(const MessageGroup *group, const char *text_type, FilePart file_part);

/* A tool's text, which is never empty. */
json_t *result_text(const Composer *composer, const PromptMessage *result);

/* An array of a tool's files, as file_part makes them; NULL if there are none to send. */
json_t *result_files(Composer *composer, const PromptMessage *result, FilePart file_part);

/* A tool's text alone, or an array of that, as a part of text_type, and its files. */
json_t *result_content(Composer *composer, const PromptMessage *result, const char *text_type,
                       FilePart file_part);

bool group_has_files(const MessageGroup *group);

/* The Reply.replay to send with the group, if it has one of this type; otherwise NULL. */
json_t *composer_replay(Composer *composer, const MessageGroup *group, json_type type);

/* A file's bytes as a string: bare base64, or a data: URL. */
json_t *prompt_file_base64(const PromptFile *file);
json_t *prompt_file_data_url(const PromptFile *file);

static inline bool prompt_file_is_image(const PromptFile *file)
{
    return g_str_has_prefix(file->media_type, "image/");
}
