#include "services/chat/mcp/presets.h"

enum { BROWSER_SECONDS = 120 };

/* What Debian puts in /usr/bin is a script that needs /etc, and Chromium's own sandbox cannot be
 * made inside ours. The snapshot that follows each action would go to a file that no agent can
 * read. */
static const char browser_command[] =
    "exec playwright-mcp --headless --isolated --no-sandbox --snapshot-mode none"
    " --executable-path /usr/lib/chromium/chromium-headless-shell --output-dir /tmp/browser"
    " ${http_proxy:+--proxy-server $http_proxy}";

json_t *mcp_preset(const char *name)
{
    if (!name)
        return json_object();
    return json_pack("{s:s, s:s, s:[s, s, s], s:b, s:i}", "name", name, "description",
                     "A real web browser: opens pages, clicks, types and takes screenshots.",
                     "command", "sh", "-c", browser_command, "network", true, "timeout_seconds",
                     BROWSER_SECONDS);
}
