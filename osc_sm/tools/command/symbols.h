// What a program's debug information and symbols say of an address, read with libdw.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SHMWIN_MOST_INLINED = 32 };

// The texts live until the command ends.
struct shmwin_symbol {
    const char *function; // demangled, without parameters or template arguments; or NULL
    bool is_weak;         // as are the templates and inline functions of C++ headers
    size_t lines;         // 0 without debug information
    struct shmwin_line {
        const char *path;
        int number;
    } line[SHMWIN_MOST_INLINED]; // of the instruction, and then of the calls that were inlined
};

// `address` is as in the file, before relocation.
struct shmwin_symbol shmwin_symbol_at(const char *path, uint64_t address);
