/* embed.h - Compiles a file into the program. */
#pragma once

/* Defines `const char name[]` as the file's text. The path starts at the repository's root. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char(name)[]
