/* covey-chat - Takes messages, runs turns, and streams what happens. */
#include "common/service.h"
#include "services/chat/live/draft.h"
#include "services/chat/live/watch.h"
#include "services/chat/memory/reflection.h"
#include "services/chat/operations.h"
#include "services/chat/search/chat_index.h"
#include "services/chat/search/embedder.h"
#include "services/chat/swarm/vigil.h"
#include "services/chat/terminals/keeper.h"
#include "services/chat/tools/leftovers.h"
#include "services/chat/tools/registry.h"
#include "services/chat/turn/worker.h"

static const Operation *const operations[] = {
    openai_operations,
    endpoint_operations,
    message_operations,
    chat_operations,
    run_operations,
    event_operations,
    attachment_operations,
    search_operations,
    file_operations,
    code_operations,
    edit_operations,
    probe_operations,
    approval_operations,
    compaction_operations,
    tool_operations,
    source_operations,
    reflection_operations,
    skill_draft_operations,
    git_operations,
    git_credential_operations,
    knowledge_operations,
    mcp_server_operations,
    mcp_tool_operations,
    mcp_login_operations,
    embedding_operations,
    manual_operations,
    passage_operations,
    terminal_operations,
    extension_operations,
    extension_install_operations,
    extension_panel_operations,
    NULL,
};

static bool start(GError **error)
{
    if (!registry_init(error))
        return false;
    watch_init();
    draft_init();
    leftovers_init();
    vigil_init();
    reflection_start();
    chat_index_start();
    embedder_start();
    keeper_start();
    worker_start();
    return true;
}

static void drain(void)
{
    keeper_stop();
    chat_index_stop();
    embedder_stop();
    worker_drain();
    reflection_stop();
}

int main(int argc, char **argv)
{
    const Service service = {
        .name = "chat",
        .operations = operations,
        .start = start,
        .drain = drain,
        .stop = watch_end_all,
    };
    return service_run(&service, argc, argv);
}
