-- Who has what, and when. The schema `plan` is dropped at the end. It begins with `texts`, and with
-- `people`, in which 0 is the timed member and 1 the timed admin.

SELECT setseed(0.5);

-- Of version 7, so it sorts by time. `kind` keeps tables apart.
CREATE FUNCTION plan.id(at timestamptz, kind integer, n bigint) RETURNS uuid STABLE
    RETURN (lpad(to_hex((date_part('epoch', at) * 1000)::bigint), 12, '0') || to_hex(28672 + kind)
            || '8' || lpad(to_hex(n), 15, '0'))::uuid;

-- The time of the nth of so many, over the year that ended an hour ago.
CREATE FUNCTION plan.at(n bigint, total bigint) RETURNS timestamptz STABLE
    RETURN to_timestamp(date_part('epoch', now()) - 3600 - 31536000 * (1 - n::float8 / total));

-- Person 0 has a twentieth of everything, which is ten times the mean.
CREATE FUNCTION plan.someone() RETURNS integer RETURN floor(200 * random() ^ 1.77);

INSERT INTO plan.people SELECT n, plan.id(plan.at(0, 1), 1, n) FROM generate_series(2, 199) n;
INSERT INTO users (id, email, name, role, last_login_at)
    SELECT id, 'person' || person || '@example.com', 'Person ' || person, 'member', now()
    FROM plan.people WHERE person > 1;

-- Each person has two agents and two projects. One in twenty is the team's.
CREATE UNLOGGED TABLE plan.places AS
    SELECT n AS place, id AS owner_id, plan.id(plan.at(0, 1), 2, n) AS agent_id,
        plan.id(plan.at(0, 1), 3, n) AS project_id,
        CASE WHEN n % 20 = 0 THEN 'participate' ELSE 'none' END::share_access AS team_access
    FROM generate_series(0, 399) n JOIN plan.people ON person = n / 2;

INSERT INTO providers (id, owner_id, name, kind, public_only, visibility)
    SELECT plan.id(plan.at(0, 1), 4, 0), id, 'Generated', 'scripted', false, 'team'
    FROM plan.people WHERE person = 1;
INSERT INTO agents (id, owner_id, name, description, personality, instructions, team_access,
                    reasoning, network, max_steps, max_seconds, max_workers)
    SELECT agent_id, owner_id, 'Agent ' || place, short, short, long, team_access, 'default', false,
        50, 600, 4
    FROM plan.places JOIN plan.texts ON text_n = place;
INSERT INTO agent_models SELECT agent_id, 0, plan.id(plan.at(0, 1), 4, 0), 'scripted' FROM plan.places;
INSERT INTO projects (id, owner_id, name, team_access)
    SELECT project_id, owner_id, 'Project ' || place, team_access FROM plan.places;

-- Most chats are short. Every fiftieth had a mission, and the newest is person 0's, and very long.
CREATE UNLOGGED TABLE plan.chats AS
    SELECT n, plan.id(at, 5, n) AS id, at, turns, owner_id, agent_id, place / 2 AS person,
        CASE WHEN n % 5 = 0 THEN project_id END AS project_id,
        CASE WHEN n % 50 = 0 THEN plan.id(at, 6, n) END AS mission_id
    FROM (SELECT n, plan.at(n, 100000) AS at,
              CASE WHEN n = 100000 THEN 0 ELSE plan.someone() * 2 + n % 2 END AS place,
              CASE WHEN n = 100000 THEN 2000 WHEN n % 50 = 0 THEN 20 + floor(random() * 160)
                   ELSE 1 + floor(-6.75 * ln(1 - random())) END::integer AS turns
          FROM generate_series(1, 100000) n) drawn JOIN plan.places USING (place) ORDER BY n;

-- Turns are two minutes apart, and end at their chat's time.
-- One turn in nine calls a tool, and so has four messages and two model calls.
CREATE UNLOGGED TABLE plan.turns AS
    SELECT *, plan.id(at, 7, n) AS run_id, CASE WHEN n % 9 = 0 THEN 4 ELSE 2 END AS n_messages
    FROM (SELECT row_number() OVER () AS n, id AS chat_id, owner_id, agent_id, project_id, mission_id,
              i * 6 + 1 AS turn, at - (turns - i) * interval '2 minutes' AS at
          FROM plan.chats, generate_series(0, turns - 1) i) numbered;
ANALYZE plan.texts, plan.people, plan.places, plan.chats, plan.turns;
