// Text for the reports. It lives until the command ends, which it does if there is no memory.
#pragma once

#include <stdint.h>
#include <stdio.h>

__attribute__((format(printf, 1, 2), returns_nonnull)) char *shmwin_text(const char *format, ...);

// A copy of anything else that the reports need as long.
__attribute__((returns_nonnull)) void *shmwin_keep(const void *item, size_t bytes);

// The program's own text, without what could steer a terminal.
const char *shmwin_text_printable(const char *text);

const char *shmwin_text_bytes(double bytes);
const char *shmwin_text_count(double count);
