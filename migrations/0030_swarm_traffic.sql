-- People and models do not keep to a name's letter case.
CREATE INDEX swarm_members_by_name ON swarm_members (swarm_id, lower(name));
CREATE INDEX swarm_members_built_in ON swarm_members (swarm_id) WHERE handler IS NOT NULL;

-- What a member has gathered since it started. One that was never used has no row.
CREATE TABLE swarm_member_states (
    member_id uuid PRIMARY KEY REFERENCES swarm_members ON DELETE CASCADE,
    chat_id uuid, -- an agent's
    state json    -- an object's
);

-- A message has the id of the node that delivers it.
CREATE TABLE swarm_events (
    swarm_id uuid NOT NULL REFERENCES swarms ON DELETE CASCADE,
    id uuid NOT NULL,
    type text NOT NULL,
    level text NOT NULL,
    from_name text,
    to_name text,
    text text NOT NULL,
    outcome node_status, -- these two are a message's, once it has been handled
    reply text,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (swarm_id, id)
);

-- How many messages one from outside has led to. Under the swarm's own id, how many turns its
-- timers have caused since its person last wrote.
CREATE TABLE swarm_tallies (
    swarm_id uuid NOT NULL REFERENCES swarms ON DELETE CASCADE,
    id uuid NOT NULL,
    total integer NOT NULL,
    stopped boolean NOT NULL DEFAULT false, -- and its person was told
    PRIMARY KEY (swarm_id, id)
);
