/* operations.c - Lets any copy of the chat service begin a coding agent's turn, and follow it. */
#include "services/sandbox/operations.h"

#include "common/sandbox/parcel.h"
#include "services/sandbox/caller.h"
#include "services/sandbox/coding/errands.h"

enum { MAX_WAIT_MS = 60 * 1000, MAX_BLOCKS = 10 * 1000 };

#define RUN_FIELD "run", FIELD_ID, .about = "Whose turn it is."
#define KEEP_FIELD                                                                                 \
    "keep_ms", FIELD_INTEGER, .max = G_MAXINT, .about = "If it is not read by then, it is ended."

static const Shape launch_shape = {
    .fields = FIELDS({ "server", FIELD_ID, .about = "The chat." },
                     { "key", FIELD_ID, .about = "The seat, which has a process and a home." },
                     { "person", FIELD_ID, .about = "Whose share of the room it takes." },
                     { "title", FIELD_LINE, .about = "The program's name." },
                     { "argv", FIELD_TEXT, .list = true }, { "variables", FIELD_TEXT, .map = true },
                     { "relay", FIELD_ID, .optional = true, .about = "For its model calls." },
                     { "network", FIELD_BOOLEAN, .optional = true },
                     { "may_ask", FIELD_BOOLEAN, .optional = true },
                     { "read_only", FIELD_BOOLEAN, .optional = true }),
};

static const Shape order_shape = {
    .fields = FIELDS(
        { RUN_FIELD }, { KEEP_FIELD }, { "launch", FIELD_RECORD, .shape = &launch_shape },
        { "auth", FIELD_TEXT, .optional = true }, { "mode", FIELD_TEXT, .optional = true },
        { "session", FIELD_TEXT, .optional = true, .about = "One to go on with." },
        { "news", FIELD_TEXT, .about = "What that session has missed of the chat." },
        { "recap", FIELD_TEXT, .about = "What a new session is told instead." },
        { "prompt", FIELD_RECORD, .shape = &any_shape, .list = true, .max_items = MAX_BLOCKS },
        { "first", FIELD_INTEGER, .max = G_MAXINT, .about = "The number of its first record." },
        { "is_last", FIELD_BOOLEAN, .about = "No turn is likely to follow, so keep no process." }),
};

static const Shape reading_shape = {
    .fields =
        FIELDS({ RUN_FIELD }, { KEEP_FIELD }, { "number", FIELD_INTEGER, .max = G_MAXINT },
               { "text_at", FIELD_INTEGER, .max = G_MAXINT },
               { "reasoning_at", FIELD_INTEGER, .max = G_MAXINT },
               { "wait_ms", FIELD_INTEGER, .max = MAX_WAIT_MS },
               { "answer", FIELD_TEXT, .optional = true, .about = "To the last command_question." },
               { "decides", FIELD_TEXT, .optional = true, .about = "A call's id." },
               { "refusal", FIELD_TEXT, .optional = true, .about = "Why it may not run." }),
};

static const Shape ending_shape = { .fields = FIELDS({ RUN_FIELD }) };

/* Consumes the label. */
static bool answer(Caller *caller, json_t *label)
{
    json_auto_t *sent = label;
    if (sent)
        caller_answer(caller, parcel_new(sent));
    return sent != NULL;
}

static bool begin(Caller *caller, GError **error)
{
    return errands_begin(&caller->folder, caller->label, error) && answer(caller, json_object());
}

static bool read_on(Caller *caller, GError **error)
{
    const json_t *label = caller->label;
    g_autoptr(Errand) errand = errands_find(&caller->folder, json_get_text(label, "run"),
                                            json_get_int(label, "keep_ms"), error);
    if (!errand)
        return false;
    errand_answer(errand, json_get_text(label, "answer"));
    errand_decide(errand, json_get_text(label, "decides"), json_get_text(label, "refusal"));
    const Bookmark bookmark = { json_get_int(label, "number"),
                                (size_t)json_get_int(label, "text_at"),
                                (size_t)json_get_int(label, "reasoning_at") };
    return answer(caller, errand_read(errand, &bookmark, json_get_int(label, "wait_ms"), error));
}

static bool end(Caller *caller, GError **error G_GNUC_UNUSED)
{
    errands_end(&caller->folder, json_get_text(caller->label, "run"));
    return answer(caller, json_object());
}

static json_t *handle_begin(Request *request, GError **error)
{
    return caller_serve(request, &order_shape, begin, error);
}

static json_t *handle_read(Request *request, GError **error)
{
    return caller_serve(request, &reading_shape, read_on, error);
}

static json_t *handle_end(Request *request, GError **error)
{
    return caller_serve(request, &ending_shape, end, error);
}

const Operation coding_operations[] = {
    { "POST", "/sandbox/folders/{id}/coding-begin", "coding begin", ACCESS_SIGNED, handle_begin,
      "Give a coding agent a turn", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/coding-read", "coding read", ACCESS_SIGNED, handle_read,
      "Answer its question, and wait for more of the turn", .upload = true,
      .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/coding-end", "coding end", ACCESS_SIGNED, handle_end,
      "Stop the turn if it is under way, and forget it", .upload = true,
      .media_type = PARCEL_TYPE },
    { 0 },
};
