-- An MCP server with a manifest. The server's row holds its owner, scope and fields.
CREATE TABLE extensions (
    id uuid PRIMARY KEY REFERENCES mcp_servers ON DELETE CASCADE,
    digest text NOT NULL REFERENCES bundles,
    manifest json NOT NULL,
    has_hooks boolean GENERATED ALWAYS AS (json_array_length(manifest->'hooks') > 0) STORED,
    failures jsonb NOT NULL DEFAULT '{}', -- how many in a row, by hook or tool
    failure text -- why Covey turned it off
);
CREATE TRIGGER extensions_release AFTER DELETE OR UPDATE OF digest ON extensions
    FOR EACH ROW EXECUTE FUNCTION release_bundle();

-- A row for each message that inbound hooks have seen, since messages are never updated.
CREATE TABLE rewrites (
    message_id uuid PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    chat_id uuid NOT NULL,
    text text -- what the model is shown in its place; NULL if nothing was changed
);
CREATE INDEX rewrites_chat ON rewrites (chat_id) WHERE text IS NOT NULL;

ALTER TABLE skills ADD FOREIGN KEY (extension_id) REFERENCES extensions ON DELETE CASCADE;
