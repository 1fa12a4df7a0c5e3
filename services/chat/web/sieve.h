/* sieve.h - After one pass over some bytes, rules out most strings that are not among them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Sieve Sieve;

Sieve *sieve_new(const GString *bytes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sieve, g_free)

/* False only if text is certainly not in the bytes. */
bool sieve_may_hold(const Sieve *sieve, const char *text);
