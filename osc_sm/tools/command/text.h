// Strings for the reports. They are never freed, and the command exits if there is no memory for
// one.
#pragma once

#include <stdint.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2), returns_nonnull)) char *shmwin_text(const char *format, ...);

// Returns a copy of any item, which is never freed either.
__attribute__((returns_nonnull)) void *shmwin_keep(const void *item, size_t bytes);

// A copy of text from the user's program, with ? for each control character.
const char *shmwin_text_printable(const char *text);

const char *shmwin_text_bytes(double bytes);
const char *shmwin_text_count(double count);
