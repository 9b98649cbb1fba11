#pragma once

/* Builds a file of the source tree into the program as the string `name`. Use it at file scope, and make the object
 * depend on the file in files.am, since the compiler does not see that it does. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot take parentheses
#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" SOURCE_ROOT "/" path "\"\n.byte 0\n"     \
            ".popsection");                                                                                            \
    extern const char name[]
// NOLINTEND(bugprone-macro-parentheses)
