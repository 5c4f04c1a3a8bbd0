// The compiler and linker flags that make a program report its loads and stores to
// libshmwin_check.so.
#pragma once

// These print them, and return the exit status. `compiler` may be NULL.
int shmwin_print_compiler_flags(char *compiler);
int shmwin_print_linker_flags(void);
