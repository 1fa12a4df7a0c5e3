-- Servers of the Model Context Protocol whose tools agents may call.
CREATE TABLE mcp_servers (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    scope text NOT NULL CHECK (scope IN ('private', 'team')),
    name text NOT NULL,
    description text NOT NULL,
    url text,
    public_only boolean NOT NULL,
    command json, -- a program and its arguments
    bundle text, -- the digest of the files that the command starts in
    network boolean NOT NULL,
    sealed_credentials text, -- for everyone who has none of their own
    trust_hints boolean NOT NULL,
    timeout_seconds integer NOT NULL,
    enabled boolean NOT NULL,
    is_extension boolean NOT NULL,
    listed_at timestamptz, -- when its common tools were last read
    created_at timestamptz NOT NULL DEFAULT now(),
    settings json NOT NULL DEFAULT '{}', -- the command's variables that are not secret
    CHECK ((url IS NULL) <> (command IS NULL))
);
CREATE UNIQUE INDEX mcp_servers_name ON mcp_servers (owner_id, name) WHERE scope = 'private';
CREATE UNIQUE INDEX mcp_servers_team_name ON mcp_servers (name) WHERE scope = 'team';

-- One person's dealings with a server. A command has a process and a folder for each, named by id.
CREATE TABLE mcp_connections (
    id uuid PRIMARY KEY,
    server_id uuid NOT NULL REFERENCES mcp_servers ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    chat_id uuid REFERENCES chats ON DELETE CASCADE, -- a shared chat gets one that holds nothing private
    sealed_credentials text,
    protocol text, -- the version that was last agreed
    session text,
    listed_at timestamptz, -- set if the person has tools of their own
    error text, -- why the last listing failed
    UNIQUE NULLS NOT DISTINCT (server_id, owner_id, chat_id)
);
CREATE INDEX mcp_connections_chat ON mcp_connections (chat_id) WHERE chat_id IS NOT NULL;

CREATE FUNCTION discard_own_folder() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO discarded_folders VALUES (OLD.id) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

-- Connections mostly go by cascade, where no code sees them.
CREATE TRIGGER mcp_connections_discard AFTER DELETE ON mcp_connections
    FOR EACH ROW EXECUTE FUNCTION discard_own_folder();

-- What a server last listed: to one connection, or in common.
CREATE TABLE mcp_tools (
    server_id uuid NOT NULL REFERENCES mcp_servers ON DELETE CASCADE,
    connection_id uuid REFERENCES mcp_connections ON DELETE CASCADE,
    name text NOT NULL, -- what follows mcp_SERVER_ in the name that agents use
    own_name text NOT NULL,
    description text NOT NULL,
    parameters json NOT NULL,
    read_only boolean NOT NULL,
    words tsvector GENERATED ALWAYS AS (
        setweight(to_tsvector('english', translate(name, '.-', '  ')), 'A')
        || to_tsvector('english', description)) STORED,
    UNIQUE NULLS NOT DISTINCT (server_id, name, connection_id)
);
CREATE INDEX mcp_tools_connection ON mcp_tools (connection_id) WHERE connection_id IS NOT NULL;

-- The OAuth client that was given for a server whose authority does not register one.
CREATE TABLE mcp_clients (
    server_id uuid PRIMARY KEY REFERENCES mcp_servers ON DELETE CASCADE,
    url text NOT NULL, -- the server's, then; the row counts only while that is the same
    issuer text, -- set when it is first used
    client_id text NOT NULL,
    sealed_secret text
);

-- One person's OAuth login at a server.
CREATE TABLE mcp_grants (
    id uuid PRIMARY KEY,
    server_id uuid NOT NULL REFERENCES mcp_servers ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    url text NOT NULL, -- as in mcp_clients
    scope text,
    challenge text, -- the server's WWW-Authenticate, if it has refused them since
    sealed_tokens text,
    renewing_until timestamptz,
    state_hash text, -- these three are of a login that has begun
    sealed_attempt text,
    begun_at timestamptz,
    UNIQUE (owner_id, server_id)
);
CREATE INDEX mcp_grants_server ON mcp_grants (server_id);
