/* covey-storage - Keeps people, providers and agents. */
#include "common/service.h"
#include "services/storage/backup/catalogue.h"
#include "services/storage/backup/commands.h"
#include "services/storage/backup/schedule.h"
#include "services/storage/health/doctor.h"
#include "services/storage/knowledge/reader.h"
#include "services/storage/ollama/puller.h"
#include "services/storage/operations.h"
#include "services/storage/people/links.h"
#include "services/storage/people/setup.h"
#include "services/storage/skills/shipped.h"
#include "services/storage/upkeep/rotate.h"
#include "services/storage/upkeep/store.h"

static const Operation *const operations[] = {
    health_operations,     status_operations,       metrics_operations,
    setup_operations,      account_operations,      team_operations,
    link_operations,       factor_operations,       token_operations,
    preset_operations,     provider_operations,     agent_operations,
    starter_operations,    secret_operations,       engine_operations,
    backend_operations,    project_operations,      share_operations,
    share_link_operations, budget_operations,       notification_operations,
    memory_operations,     proposal_operations,     audit_operations,
    backup_operations,     usage_operations,        export_operations,
    erase_operations,      sso_admin_operations,    sso_browser_operations,
    skill_operations,      skill_import_operations, document_operations,
    wiki_operations,       local_model_operations,  NULL,
};

static const Command commands[] = {
    { "doctor", doctor_run, "Check this installation, running or not, and say what to do.",
      .bare = true },
    { "backup", backup_command,
      "Write the database and all files to one archive: FILE, - for standard output, or a new one\n"
      "in the folder of backups. With a passphrase it is encrypted; without, it holds no secrets.",
      .usage = "[FILE]", .options = backup_options, .bare = true },
    { "restore", restore_command,
      "Verify an archive, - for standard input, and with --yes replace all data with it.",
      .usage = "[FILE]", .options = restore_options, .bare = true },
    { "backup-catalogue", catalogue_print, .summary = "Print what backups hold and leave out.",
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
    if (!store_prepare(error) || !setup_unattended(error) || !shipped_skills_declare(error) ||
        !backup_schedule_start(error))
        return false;
    reader_start();
    puller_start();
    return true;
}

static void drain(void)
{
    backup_schedule_stop();
    puller_drain();
    reader_drain();
}

int main(int argc, char **argv)
{
    const Service service = {
        .name = "storage",
        .operations = operations,
        .commands = commands,
        .before_migration = backup_before_migration,
        .start = start,
        .drain = drain,
    };
    return service_run(&service, argc, argv);
}
