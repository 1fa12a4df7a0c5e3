CREATE TABLE secrets (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    hosts json NOT NULL, -- a list of origins, as url_origin() writes them
    sealed_value text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX secrets_name ON secrets (owner_id, lower(name));

-- The team's, and tried in the order of their ids.
CREATE TABLE search_engines (
    id uuid PRIMARY KEY,
    kind text NOT NULL,
    base_url text NOT NULL,
    sealed_key text,
    created_at timestamptz NOT NULL DEFAULT now()
);
