-- Every tool, as the service that has it declared it when it last started.
CREATE TYPE tool_effect AS ENUM ('reads', 'notes', 'sandboxed', 'outside');

CREATE TABLE tools (
    name text PRIMARY KEY,
    service text NOT NULL,
    description text NOT NULL,
    parameters json NOT NULL,
    effect tool_effect NOT NULL,
    listed boolean NOT NULL,
    uses_network boolean NOT NULL,
    method text, -- these four are set if it is an operation of the API
    path text,
    operation text,
    access text
);

CREATE TYPE tool_policy AS ENUM ('allow', 'ask', 'off');

-- An agent's departures from the defaults. One outlives its tool, in case the tool comes back.
CREATE TABLE agent_tools (
    agent_id uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    tool text NOT NULL,
    policy tool_policy NOT NULL,
    PRIMARY KEY (agent_id, tool)
);

CREATE TYPE approval_status AS ENUM ('pending', 'allowed', 'refused', 'expired', 'withdrawn');

CREATE TABLE approvals (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL,
    chat_id uuid NOT NULL,
    turn bigint NOT NULL,
    run_id uuid NOT NULL,
    call_id text NOT NULL,
    tool text NOT NULL,
    arguments json NOT NULL,
    status approval_status NOT NULL DEFAULT 'pending',
    always boolean NOT NULL DEFAULT false, -- its owner's runs in this chat need not ask again
    reason text,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    decided_at timestamptz,

    UNIQUE (chat_id, turn, call_id),
    FOREIGN KEY (chat_id, turn, run_id) REFERENCES runs (chat_id, turn, id) ON DELETE CASCADE,
    CHECK ((decided_at IS NULL) = (status = 'pending') AND (status = 'allowed' OR NOT always))
);
CREATE INDEX approvals_inbox ON approvals (owner_id, status, id);

-- A summary stands in for the messages up to (through_turn, through_version), which stay stored.
CREATE TABLE compactions (
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    version bigint NOT NULL,
    turn bigint NOT NULL, -- of the run that made it
    standalone boolean NOT NULL, -- as that run is, so it is good for no other
    through_turn bigint NOT NULL,
    through_version bigint NOT NULL,
    summary text,
    error text, -- why there is no summary
    created_at timestamptz NOT NULL DEFAULT now(),

    PRIMARY KEY (chat_id, version),
    CHECK ((summary IS NULL) <> (error IS NULL))
);
