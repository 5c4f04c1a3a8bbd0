// The flags with which a program's loads and stores come to libshmwin_check.so.
#pragma once

// These print them, and return the exit status. `compiler` may be NULL.
int shmwin_print_compiler_flags(const char *compiler);
int shmwin_print_linker_flags(void);
