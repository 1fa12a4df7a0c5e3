# An MCP server: each line of input is a request, and each line of output an answer.

def tools: [
  {
    name: "greet",
    description: "Greet someone by name.",
    inputSchema: { type: "object", required: ["name"], properties: { name: { type: "string" } } }
  },
  { name: "covey_hook_before_tool", inputSchema: { type: "object" } }
];

def say(words): { content: [{ type: "text", text: words }] };

# A hook answers {} to let things be, { refuse: "why" }, or { text: "in its place" }.
def verdict(answer): { content: [], structuredContent: answer };

def call:
  .arguments as $given
  | if .name == "greet" then
      say("\(env.GREETING // "Hello"), \($given.name)!")
    elif .name == "covey_hook_before_tool" then
      verdict(if $given.tool == "shell" and ($given.arguments.command | test("git push.* --force"))
              then { refuse: "Ask the person to force-push." } else {} end)
    else
      say("There is no such tool.") + { isError: true }
    end;

select(has("id") and has("method"))
| { jsonrpc: "2.0", id } +
  if .method == "initialize" then
    { result: { protocolVersion: "2025-11-25", capabilities: { tools: {} },
                serverInfo: { name: "@NAME@", version: "0.1.0" } } }
  elif .method == "tools/list" then { result: { tools: tools } }
  elif .method == "tools/call" then { result: (.params | call) }
  else { error: { code: -32601, message: "Method not found" } }
  end
