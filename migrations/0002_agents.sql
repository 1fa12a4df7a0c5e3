CREATE TYPE visibility AS ENUM ('private', 'team');

CREATE TABLE providers (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    kind text NOT NULL,
    base_url text,
    sealed_key text,
    public_only boolean NOT NULL, -- its address was not set by an admin
    visibility visibility NOT NULL,
    coding_agent text, -- the program that takes its agents' turns, and calls it through the relay
    command text[],    -- that program's arguments, if they are not the usual ones
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX providers_owner ON providers (owner_id);

-- What is known about a provider's models. NULL is "unknown", which is not the same as free.
CREATE TABLE provider_models (
    provider_id uuid NOT NULL REFERENCES providers ON DELETE CASCADE,
    id text NOT NULL,
    position integer NOT NULL,
    context_tokens integer CHECK (context_tokens > 0),
    max_output_tokens integer CHECK (max_output_tokens > 0),
    input_usd_per_mtok numeric CHECK (input_usd_per_mtok >= 0),
    output_usd_per_mtok numeric CHECK (output_usd_per_mtok >= 0),
    cached_usd_per_mtok numeric CHECK (cached_usd_per_mtok >= 0),
    CONSTRAINT provider_models_once PRIMARY KEY (provider_id, id)
);

-- To Ollama, llama3.2 is LLaMA3.2:latest. The second name has its tag.
CREATE FUNCTION is_same_model(name text, tagged text) RETURNS boolean IMMUTABLE
    RETURN lower(tagged) IN (lower(name), lower(name) || ':latest');

CREATE TYPE pull_status AS ENUM ('queued', 'pulling', 'completed', 'failed');

-- The latest downloads of an Ollama provider.
CREATE TABLE model_pulls (
    id uuid PRIMARY KEY,
    provider_id uuid NOT NULL REFERENCES providers ON DELETE CASCADE,
    model text NOT NULL,
    status pull_status NOT NULL DEFAULT 'queued',
    stage text,
    completed_bytes bigint NOT NULL DEFAULT 0,
    total_bytes bigint NOT NULL DEFAULT 0,
    error text,
    lease uuid,
    deadline timestamptz, -- when the sweep offers it again
    created_at timestamptz NOT NULL DEFAULT now(),

    CHECK ((deadline IS NULL) = (status >= 'completed'))
);
CREATE UNIQUE INDEX model_pulls_once ON model_pulls (provider_id, lower(model));

CREATE TYPE share_access AS ENUM ('none', 'view', 'participate');

CREATE TYPE reasoning_effort AS ENUM ('default', 'low', 'medium', 'high');

CREATE TABLE agents (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    description text NOT NULL,
    personality text NOT NULL,
    instructions text NOT NULL,
    team_access share_access NOT NULL,
    reasoning reasoning_effort NOT NULL,
    network boolean NOT NULL,
    max_steps integer NOT NULL CHECK (max_steps > 0),
    max_seconds integer NOT NULL CHECK (max_seconds > 0),
    max_output_tokens integer CHECK (max_output_tokens > 0),
    max_workers integer NOT NULL CHECK (max_workers > 0),
    reports_to uuid REFERENCES agents ON DELETE SET NULL, -- has the same owner, and may send it
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX agents_by_lead ON agents (reports_to) WHERE reports_to IS NOT NULL;
CREATE UNIQUE INDEX agents_name ON agents (lower(name), owner_id);
-- /v1 finds agents by name, so nobody may take over one that the team is using.
CREATE UNIQUE INDEX agents_team_name ON agents (lower(name)) WHERE team_access <> 'none';

-- Position 0 is the agent's model; the rest are its fallbacks, in order.
CREATE TABLE agent_models (
    agent_id uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    position integer NOT NULL CHECK (position >= 0),
    provider_id uuid NOT NULL CONSTRAINT agent_models_provider REFERENCES providers,
    model text NOT NULL,
    PRIMARY KEY (agent_id, position)
);
CREATE INDEX agent_models_by_provider ON agent_models (provider_id);
