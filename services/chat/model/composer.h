/* composer.h - What the wire formats share in writing a request. */
#pragma once

#include "services/chat/model/model.h"

/* The parts of a request that a reply can be had without. Providers differ in which they take,
 * often from model to model, so one that is rejected by name is left out and the request sent
 * again. */
typedef enum {
    EXTRA_USAGE = 1 << 0,      /* asking for token counts */
    EXTRA_CACHE = 1 << 1,      /* asking for prompt caching */
    EXTRA_EFFORT = 1 << 2,     /* saying how hard to think */
    EXTRA_SUMMARY = 1 << 3,    /* asking for a summary of the reasoning */
    EXTRA_ENCRYPTED = 1 << 4,  /* asking for the reasoning in encrypted form */
    EXTRA_REPLAY = 1 << 5,     /* earlier reasoning */
    EXTRA_MAX_TOKENS = 1 << 6, /* the output limit's older name, which more servers know */
} Extra;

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

/* The rest return new references. */

/* The group's texts as one string, joined by blank lines. */
json_t *group_text(const MessageGroup *group);

/* An array of the group's files, as file_part makes them, and its texts, as parts of text_type. */
json_t *group_parts(const MessageGroup *group, const char *text_type,
                    json_t *(*file_part)(const PromptFile *file));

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
