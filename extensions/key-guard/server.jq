# An MCP server: each line of input is a request, and each line of output an answer.

def mark: "[masked by key-guard]";

# A private key that was cut short is masked to the end of the text.
def private_key: "-----BEGIN [A-Z ]*PRIVATE KEY-----[\\s\\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\\z)";

# In order: AWS, GitHub (two kinds), GitLab, Slack, Google, Stripe, and OpenAI or Anthropic.
def token: "(?<![A-Za-z0-9])(?:" + ([
  "A[KS]IA[A-Z0-9]{16}",
  "gh[oprsu]_[A-Za-z0-9]{36,}",
  "github_pat_[A-Za-z0-9_]{22,}",
  "glpat-[A-Za-z0-9_-]{20,}",
  "x(?:ox[abprs]|app)-[A-Za-z0-9-]{10,}",
  "AIza[A-Za-z0-9_-]{35}",
  "[rs]k_live_[A-Za-z0-9]{20,}",
  "sk-[A-Za-z0-9_-]{32,}"
] | join("|")) + ")";

def words: env.WORDS // "" | split(",")[] | gsub("^\\s+|\\s+$"; "") | select(. != "");

# gsub reads all the rest again after each match, so halving finds the lines that need it.
def mask_lines:
  add as $text
  | (length / 2 | floor) as $half
  | if $text | test(token) | not then $text
    elif $half == 0 then $text | gsub(token; mark)
    else (.[:$half] | mask_lines) + (.[$half:] | mask_lines) end;

def mask_tokens: if test(token) then split("\n") | map(. + "\n") | mask_lines | .[:-1] else . end;

def mask:
  gsub(private_key; mark) | mask_tokens | reduce words as $word (.; split($word) | join(mark));

def tools: [
  {
    name: "mask",
    description: "Return a text with the API keys and private keys in it masked.",
    inputSchema: { type: "object", required: ["text"], properties: { text: { type: "string" } } },
    annotations: { readOnlyHint: true }
  },
  { name: "covey_hook_\("inbound", "before_tool", "after_tool")", inputSchema: { type: "object" } }
];

def say(words): { content: [{ type: "text", text: words }] };
def verdict(answer): { content: [], structuredContent: answer };

# An agent that read a file with a masked key must not save the mark in that key's place.
def check_write:
  if (.tool == "write_file" or .tool == "edit_file") and (.arguments | tojson | contains(mark))
  then { refuse: "That would write \(mark) in place of a real value. Edit around it." }
  else {} end;

def call:
  .arguments as $given
  | if .name == "mask" then say($given.text | tostring | mask)
    elif .name == "covey_hook_before_tool" then verdict($given | check_write)
    elif .name == "covey_hook_inbound" or .name == "covey_hook_after_tool" then
      verdict($given.text | mask | if . == $given.text then {} else { text: . } end)
    else say("There is no such tool.") + { isError: true }
    end;

select(has("id") and has("method"))
| { jsonrpc: "2.0", id } +
  if .method == "initialize" then
    { result: { protocolVersion: "2025-11-25", capabilities: { tools: {} },
                serverInfo: { name: "key-guard", version: "1.0.0" } } }
  elif .method == "tools/list" then { result: { tools: tools } }
  elif .method == "tools/call" then { result: (.params | call) }
  else { error: { code: -32601, message: "Method not found" } }
  end
