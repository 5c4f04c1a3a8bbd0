#include "osc_sm/runtime/config/message.h"

#include <stdarg.h>
#include <stdio.h>

void shmwin_say(const char *format, ...)
{
    char line[SHMWIN_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang 14 misses the va_start
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    // Window names and values are the user's text.
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    fprintf(stderr, "shmwin: %s\n", line);
}
