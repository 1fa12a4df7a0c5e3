#include "services/chat/endpoint/call.h"

#include "common/api/auth.h"
#include "common/api/scope.h"

Caller caller_copy(const Caller *caller)
{
    return (Caller){ json_incref(caller->id), caller->modern };
}

void caller_clear(Caller *caller)
{
    json_decref(caller->id);
}

json_t *caller_response(const Caller *caller, json_t *result)
{
    if (caller->modern)
        json_object_update_new(result, json_pack("{s:s, s:{s:o}}", "resultType", "complete",
                                                 "_meta", MCP_META_SERVER, mcp_implementation()));
    return mcp_result(caller->id, result);
}

json_t *tool_outcome(const char *text, bool is_error)
{
    return json_pack("{s:[{s:s, s:s}], s:b}", "content", "type", "text", "text", text, "isError",
                     is_error);
}

bool caller_may(const Request *request, const Operation *operation, GError **error)
{
    return (!request->scopes || scope_check(request->scopes, operation, error)) &&
           auth_check_level(request, operation->access, error);
}
