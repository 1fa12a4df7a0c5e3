#include "services/chat/coding/seat.h"

/* A chat that becomes shared starts afresh, since its session may hold what others may not see. */
static Id make_id(const Turn *turn)
{
    const Candidate *candidate = turn_candidate(turn);
    g_autofree char *identity =
        g_strjoin(" ", turn->run->chat.text, turn->run->owner.text, candidate->provider_id,
                  candidate->coding_agent->name, turn->lineup->shared ? "shared" : "private", NULL);
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    Id id;
    g_snprintf(id.text, sizeof id.text, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12,
               hex + 16, hex + 20);
    return id;
}

bool seat_has_login(const Turn *turn)
{
    const Preset *preset = turn_candidate(turn)->endpoint.preset;
    return preset && preset->format == FORMAT_LOGIN;
}

Seat seat_of(const Turn *turn)
{
    const Lineup *lineup = turn->lineup;
    bool is_planning = lineup->mode == MODE_PLAN;
    Seat seat = {
        .id = make_id(turn),
        .read_only = is_planning || policy_is_off("write_file", &lineup->policies) ||
                     policy_is_off("edit_file", &lineup->policies),
        /* With a login it has no other way to its model. */
        .network = lineup->network && (!is_planning || seat_has_login(turn)),
    };
    g_snprintf(seat.mark, sizeof seat.mark, CODING_MARK "%s %d%d", seat.id.text, seat.read_only,
               seat.network);
    return seat;
}

/* The program holds the login, and obeys settings and hooks that it finds in the folder. */
static bool check_alone(const Turn *turn, GError **error)
{
    g_autoptr(PGresult) others =
        db_query(turn->db,
                 "SELECT FROM projects WHERE id = $1 AND (owner_id <> $2 OR team_access <> 'none'"
                 " OR EXISTS (SELECT FROM shares WHERE subject_id = $1))",
                 DB_ARGS(turn->lineup->project_id, turn->run->owner.text), error);
    const Lineup *lineup = turn->lineup;
    if (others && (PQntuples(others) > 0 || lineup->shared || lineup->is_borrowed))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "A subscription login is not used in a shared chat or project, where others "
                    "could read it. Give the agent a coding agent that has an API key.");
    return others != NULL;
}

bool seat_check(Turn *turn, GError **error)
{
    if (!seat_has_login(turn))
        return true;
    const char *owner = row_text(turn->lineup->rows, (int)turn->position, "provider_owner");
    if (!g_str_equal(owner, turn->run->owner.text))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "This agent works on someone else's subscription, which serves only them.");
    Meter meter = turn_meter(turn, false);
    meter.charge.id = id_new();
    if (!ledger_check_uncapped(turn->db, &meter.charge, error) || !check_alone(turn, error))
        return false;
    return turn->lineup->network ||
           fail(error, APP_ERROR_CONFLICT,
                "With a subscription login, the coding agent must reach its maker by itself. Turn "
                "on the agent's network.");
}
