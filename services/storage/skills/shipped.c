#include "services/storage/skills/shipped.h"

#include "common/embed.h"
#include "common/skill/store.h"

EMBED(shipped_commit, "skills/commit/SKILL.md");
EMBED(shipped_fix_build, "skills/fix-build/SKILL.md");
EMBED(shipped_plan, "skills/plan/SKILL.md");
EMBED(shipped_review, "skills/review/SKILL.md");

static const char *const texts[] = { shipped_commit, shipped_fix_build, shipped_plan,
                                     shipped_review };

static bool declare(Db *db, void *data G_GNUC_UNUSED, GError **error)
{
    const SkillPlace place = { .scope = "shipped", .replaces = true };
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Skill) skill = skill_parse(texts[i], strlen(texts[i]), NULL, error);
        Id id;
        if (!skill || !skill_add(db, skill, &place, &id, error))
            return false;
        g_string_append(ids, id.text);
    }
    return db_write(db, "DELETE FROM skills WHERE scope = 'shipped' AND strpos($1, id::text) = 0",
                    DB_ARGS(ids->str), error);
}

bool shipped_skills_declare(GError **error)
{
    g_autoptr(Db) db = db_new();
    return db_transact(db, declare, NULL, error);
}
