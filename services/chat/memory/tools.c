/* tools.c - The tools with which an agent saves and searches memories. */
#include "common/memory/proposal.h"
#include "common/text.h"
#include "services/chat/memory/doubt.h"
#include "services/chat/memory/recall.h"
#include "services/chat/tools/fetch_guard.h"
#include "services/chat/tools/tables.h"

enum { MAX_FOUND_BYTES = 8000, QUERY_CHARS = 100 };

typedef struct {
    const ToolCall *call;
    MemoryPlace place;
    const char *outcome;
} Saving;

static MemorySource source_of(const ToolCall *call)
{
    return (MemorySource){ "chat", call->run->chat.text, call->run->id.text };
}

static bool store(Db *db, void *data, GError **error)
{
    Saving *saving = data;
    NewMemory memory = {
        .owner_id = saving->call->run->owner.text,
        .text = tool_text(saving->call, "text"),
        .source = source_of(saving->call),
        .place = saving->place,
    };
    SavedMemory saved;
    if (!fetch_guard_has_read(saving->call, &memory.after_outside_text, error) ||
        !memory_save(db, &memory, &saved, error))
        return false;
    saving->outcome = saved.is_new ? "Saved." : "Saved. It was known, and now counts for more.";
    return true;
}

static bool store_or_propose(Db *db, void *data, GError **error)
{
    Saving *saving = data;
    const ToolCall *call = saving->call;
    g_autofree char *doubt = NULL;
    if (!doubt_find(db, call->run, &doubt, error))
        return false;
    if (!doubt)
        return store(db, saving, error);

    const NewProposal proposal = {
        .owner_id = call->run->owner.text,
        .text = tool_text(call, "text"),
        .reason = doubt,
        .source = source_of(call),
    };
    /* The same words either way, or they would tell others what the person's memory holds. */
    bool is_new = false;
    saving->outcome = "Proposed. It is saved once the person accepts it on Covey's Memory page.";
    return proposal_add(db, &proposal, &is_new, error);
}

static bool save_by(DbBody body, Saving *saving, ToolResult *result, GError **error)
{
    if (!db_transact(saving->call->db, body, saving, error))
        return false;
    g_string_append(result->text, saving->outcome);
    return true;
}

static bool save(const ToolCall *call, ToolResult *result, GError **error)
{
    return save_by(store_or_propose, &(Saving){ .call = call }, result, error);
}

static bool share(const ToolCall *call, ToolResult *result, GError **error)
{
    Saving saving = { .call = call, .place.scope = tool_text(call, "scope") };
    if (g_str_equal(saving.place.scope, "project")) {
        if (!call->project_id)
            return fail(error, APP_ERROR_INVALID, "This chat is in no project.");
        saving.place.project_id = call->project_id;
    }
    return save_by(store, &saving, result, error);
}

/* The result is stored with the chat, which may later be shared, so it only counts what was found.
 * The history adds the memories themselves. */
static bool search(const ToolCall *call, ToolResult *result, GError **error)
{
    const Recall recall = {
        .db = call->db,
        .run = call->run,
        .cancel = call->cancel,
        .project_id = call->project_id,
        .without_private = call->shared,
        .max_bytes = MIN(call->max_bytes, MAX_FOUND_BYTES),
    };
    int n_found = 0;
    if (!recall_for_call(&recall, call->id, SEARCH_MEMORY, tool_text(call, "query"), &n_found,
                         error))
        return false;

    g_autofree char *query = text_summary(tool_text(call, "query"), QUERY_CHARS);
    g_string_printf(result->text, "Memories found for “%s”: %d.%s", query, n_found,
                    call->shared ? " Private ones stay out of a shared chat." : "");
    return true;
}

#define TEXT_FIELD                                                                                 \
    {                                                                                              \
        "text", FIELD_TEXT, .min = 1, .max = MAX_MEMORY_CHARS                                      \
    }

const Tool memory_tools[] = {
    {
        .name = "memory_save",
        .description =
            "Remember one lasting fact or preference of the person's, for their later chats.",
        .input = SHAPE(TEXT_FIELD),
        .effect = TOOL_NOTES,
        .listed = true,
        .boundary = BOUNDARY_MEMORY_WRITE,
        .run = save,
    },
    {
        .name = "memory_search",
        .description = "Search what was remembered in earlier chats.",
        .input = SHAPE({ "query", FIELD_TEXT, .min = 1, .max = MAX_MEMORY_CHARS }),
        .effect = TOOL_READS,
        .listed = true,
        .run = search,
    },
    {
        .name = "memory_share",
        .description = "Save a memory for everyone in this chat's project, or for the whole team.",
        .input = SHAPE(TEXT_FIELD, { "scope", FIELD_TEXT, .choices = "project team" }),
        .effect = TOOL_OUTSIDE,
        .boundary = BOUNDARY_MEMORY_WRITE,
        .run = share,
    },
    { 0 },
};
