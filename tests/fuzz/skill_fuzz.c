/* Any bytes, as a SKILL.md, a packed bundle or an archive, are refused or give something sound. */
#include "common/skill/skill.h"
#include "services/sandbox/parse/archive.h"

#include <stdint.h>

/* Editing a skill starts from what was stored, so that must read the same. */
static void check_skill(const Skill *skill)
{
    g_autofree char *text = g_strconcat(skill->front_matter, skill->body, NULL);
    g_autoptr(Skill) again = skill_parse(text, strlen(text), skill->name, NULL);
    g_assert_nonnull(again);
    g_assert_cmpstr(again->name, ==, skill->name);
    g_assert_null(strpbrk(skill->name, "/.\" \n"));
    g_assert_null(strchr(skill->description, '\n'));
    g_assert_true(g_utf8_validate(skill->description, -1, NULL));
}

static void check_bundle(const Bundle *bundle)
{
    for (size_t i = 0; i < bundle->files->len; i++) {
        g_autofree char *placed = g_canonicalize_filename(bundle_file(bundle, i)->path, "/in");
        g_assert_true(g_str_has_prefix(placed, "/in/"));
    }
    g_autoptr(GPtrArray) skills = skills_find(bundle, "folder", NULL);
    for (size_t i = 0; skills && i < skills->len; i++)
        check_skill(skills->pdata[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autoptr(Skill) skill = skill_parse((const char *)bytes, length, "folder", NULL);
    if (skill)
        check_skill(skill);

    g_autoptr(GBytes) input = g_bytes_new_static(bytes, length);
    g_autoptr(Bundle) bundle = bundle_unpack(input, NULL) ?: archive_to_bundle(input, NULL);
    if (bundle)
        check_bundle(bundle);
    return 0;
}
