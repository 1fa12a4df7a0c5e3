-- One row. Its id keeps installations apart in a shared Redis.
CREATE TABLE installation (
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    store_id uuid NOT NULL DEFAULT gen_random_uuid(), -- names the folder that holds all its files
    store_made boolean NOT NULL DEFAULT false,
    key_check text, -- tells the master key that its secrets are under
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO installation DEFAULT VALUES;

CREATE FUNCTION in_ms(milliseconds bigint) RETURNS timestamptz STABLE
    RETURN now() + milliseconds * interval '1 ms';

-- A guest is someone on a chat platform who is let in without an account.
CREATE TYPE user_role AS ENUM ('guest', 'viewer', 'member', 'admin');

CREATE TABLE users (
    id uuid PRIMARY KEY,
    email text CHECK ((email IS NULL) = (role = 'guest')),
    name text NOT NULL,
    role user_role NOT NULL,
    password_hash text, -- NULL for someone who has none yet, or uses single sign-on
    sponsor_id uuid REFERENCES users, -- the member whose budgets a guest also spends
    time_zone text, -- an IANA name; NULL until a client has said where they are
    last_login_at timestamptz,
    deactivated_at timestamptz,
    erased_at timestamptz,
    status text NOT NULL GENERATED ALWAYS AS (CASE
        WHEN erased_at IS NOT NULL THEN 'erased'
        WHEN deactivated_at IS NOT NULL THEN 'deactivated'
        WHEN password_hash IS NULL AND last_login_at IS NULL THEN 'invited'
        ELSE 'active' END) STORED,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_email ON users (lower(email));

-- A browser's cookie.
CREATE TABLE logins (
    hash text PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX logins_owner ON logins (owner_id);

CREATE TABLE tokens (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    name text NOT NULL,
    hash text NOT NULL UNIQUE,
    scopes text[],          -- NULL for all that its person may do
    expires_at timestamptz, -- NULL for never
    last_used_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX tokens_owner ON tokens (owner_id, id);

-- The nouns of each service's operations, to which a token can be limited.
CREATE TABLE scopes (
    service text PRIMARY KEY,
    nouns json NOT NULL
);

CREATE TYPE link_kind AS ENUM ('invitation', 'reset');

-- Lets its holder choose a person's password, once.
CREATE TABLE password_links (
    owner_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    hash text NOT NULL UNIQUE,
    kind link_kind NOT NULL,
    issuer_id uuid REFERENCES users ON DELETE CASCADE, -- NULL for the server's command line
    expires_at timestamptz NOT NULL
);

CREATE TABLE second_factors (
    owner_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    sealed_secret text NOT NULL,
    confirmed boolean NOT NULL DEFAULT false,
    last_step bigint NOT NULL DEFAULT 0, -- codes up to this 30-second step are spent
    recovery_hashes text[] NOT NULL DEFAULT '{}'
);

-- Wrong guesses, as the time by which all will be forgiven.
CREATE TABLE throttles (
    key text PRIMARY KEY, -- a keyed hash, since people type passwords where the email goes
    clear_at timestamptz NOT NULL
);
CREATE INDEX throttles_by_time ON throttles (clear_at);
