/* embed.h - a file of the source tree as a string in the program.
 * The compiler does not report the file as a dependency, so name it in build.mk too. */
#pragma once

#define TG_EMBED_TEXT(name, path)                                                           \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))
