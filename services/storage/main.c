/* covey-storage - Keeps people, providers and agents. */
#include "common/service.h"
#include "services/storage/health/doctor.h"
#include "services/storage/operations.h"
#include "services/storage/people/links.h"
#include "services/storage/people/setup.h"
#include "services/storage/upkeep/rotate.h"
#include "services/storage/upkeep/store.h"

static const Operation *const operations[] = {
    health_operations,    status_operations,       metrics_operations,
    setup_operations,     account_operations,      team_operations,
    link_operations,      factor_operations,       token_operations,
    preset_operations,    provider_operations,     agent_operations,
    starter_operations,   secret_operations,       engine_operations,
    project_operations,   share_operations,        share_link_operations,
    budget_operations,    notification_operations, audit_operations,
    usage_operations,     export_operations,       erase_operations,
    sso_admin_operations, sso_browser_operations,  NULL,
};

static const Command commands[] = {
    { "doctor", doctor_run, "Check this installation, running or not, and say what to do.",
      .bare = true },
    { "rotate-key", rotate_key, "Put every stored secret under a new master key.",
      .options = rotate_options, .bare = true },
    { "reset-link", link_print,
      "Print a link with which a person sets a new password, and does without their second factor.",
      .usage = "EMAIL" },
    { "setup-link", setup_print_link,
      .summary = "Print the link that makes the first admin, if there is nobody yet." },
    { 0 },
};

static bool start(GError **error)
{
    return store_prepare(error) && setup_unattended(error);
}

static bool before_migration(size_t applied, GError **error G_GNUC_UNUSED)
{
    g_message("upgrading the database from migration %zu", applied);
    return true;
}

int main(int argc, char **argv)
{
    const Service service = {
        .name = "storage",
        .operations = operations,
        .commands = commands,
        .before_migration = before_migration,
        .start = start,
    };
    return service_run(&service, argc, argv);
}
