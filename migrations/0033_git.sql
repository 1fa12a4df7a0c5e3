CREATE TABLE git_credentials (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    url text NOT NULL, -- a host, a group on it or one repository; see services/chat/git/address.h
    username text NOT NULL,
    sealed_token text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX git_credentials_url ON git_credentials (owner_id, url);

-- Where fetches and pushes go. It is not read from .git/config, which any agent can write.
CREATE TABLE git_remotes (
    project_id uuid PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    url text NOT NULL,
    set_by uuid NOT NULL REFERENCES users
);

-- The clone, fetch, pull or push that is under way, or the last one if that failed.
CREATE TABLE git_transfers (
    project_id uuid PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    id uuid NOT NULL,
    kind text NOT NULL,
    progress text NOT NULL DEFAULT '',
    error text,
    alive_until timestamptz NOT NULL -- renewed by the thread that follows it
);
