/* userns.h - Names what on this host keeps bubblewrap from making a user namespace. */
#pragma once

/* Reads the kernel's settings and this process's security profile under proc, which is "/proc"
 * outside tests. Returns the likeliest cause and its remedy, or NULL if none of them is in the way.
 * A host can have such a setting and still exempt bubblewrap, so ask only once that has failed.
 * Caller frees. */
char *userns_diagnose(const char *proc);

/* The same, if what bubblewrap said is about being refused; otherwise NULL. */
char *userns_explain(const char *proc, const char *complaint);
