CREATE TABLE swarms (
    id uuid PRIMARY KEY REFERENCES graphs ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    project_id uuid, -- its graph's
    rehearsal boolean NOT NULL,

    -- services/missions/swarms/state.h describes a state.
    seed json NOT NULL,
    seed_seq bigint NOT NULL DEFAULT 0, -- the last operation that a checkpoint took into the seed
    state json NOT NULL,                -- the seed folded with the overlay
    seq bigint NOT NULL DEFAULT 0,      -- the last operation
    options jsonb NOT NULL,             -- the state's, with the defaults filled in

    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX swarms_owner ON swarms (owner_id, id);

CREATE TABLE swarm_overlay (
    swarm_id uuid NOT NULL REFERENCES swarms ON DELETE CASCADE,
    seq bigint NOT NULL,
    op text NOT NULL,
    payload json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (swarm_id, seq)
);

-- The next two tables repeat the state, so that a message finds its way by index.
CREATE TABLE swarm_members (
    id uuid PRIMARY KEY, -- a member that is removed and added again has a new one
    swarm_id uuid NOT NULL REFERENCES swarms ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    agent_id uuid,
    handler text,
    command text,
    config jsonb NOT NULL, -- with the defaults filled in
    UNIQUE (swarm_id, name),
    CHECK (num_nonnulls(agent_id, handler, command) = 1)
);

-- It has no foreign key: checking 10,000 edges one by one would take longer than storing them.
CREATE TABLE swarm_edges (
    swarm_id uuid NOT NULL,
    from_name text COLLATE "C" NOT NULL,
    to_name text COLLATE "C" NOT NULL,
    PRIMARY KEY (swarm_id, from_name, to_name)
);

CREATE FUNCTION drop_edges() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM swarm_edges WHERE swarm_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER drop_edges AFTER DELETE ON swarms FOR EACH ROW EXECUTE FUNCTION drop_edges();

-- Also true once the swarm is gone, so that no turn left over from a rehearsal reaches a real model.
CREATE FUNCTION is_rehearsal(swarm uuid) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM swarms WHERE id = swarm AND NOT rehearsal);
END $$;
