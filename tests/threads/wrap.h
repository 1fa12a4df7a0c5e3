/* wrap.h - Stands between a library's function and its callers.
 *
 * After WRAP(name), define WRAPPER(name), which may call REAL(name). mk/c.mk finds each WRAP() and
 * tells the linker. GLib is linked statically, so this also catches the calls that one of its files
 * makes to another.
 */
#pragma once

#define WRAP(name) extern __typeof__(name) __real_##name, __wrap_##name
#define WRAPPER(name) __wrap_##name
#define REAL(name) __real_##name
