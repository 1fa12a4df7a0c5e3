/* watch_state.h - What watch.c, audience.c and recheck.c share. All of it is for the main loop. */
#pragma once

#include "common/chat/chat.h"
#include "services/chat/live/watch.h"

typedef enum {
    WATCH_OPEN, /* its request thread still has it */
    WATCH_LIVE,
    WATCH_CATCHING_UP,
    WATCH_CLOSED,
} WatchState;

/* Counted: the table holds a reference, and so does whatever may outlast its closing. */
struct Watch {
    Id owner;
    Id topic; /* a chat's id, or the owner's */
    char *credential;
    WatchState state;
    Listener listener; /* the request thread's until it is live */
    int64_t latest;    /* the chat's highest version that we know of */
    bool asked_again;  /* for the draft, since the last piece that fitted */
};

static inline bool watch_is_of_chat(const Watch *watch)
{
    return !g_str_equal(watch->topic.text, watch->owner.text);
}

static inline bool watch_is_started(const Watch *watch)
{
    return watch->state == WATCH_LIVE || watch->state == WATCH_CATCHING_UP;
}

/* One topic's watches or, with NULL, all; safe to go through while they close. */
GPtrArray *watch_find(const char *topic);

/* Notes that the chat has reached this version, and fetches what a live listener lacks of it. */
void watch_reach(Watch *watch, int64_t version);

/* Ends a started watch, with no reason for its listener. */
void watch_close(Watch *watch);

void recheck_init(void);
