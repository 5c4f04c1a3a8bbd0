#include "osc_sm/config/message.h"

#include "osc_sm/window/window.h"

#include <stdarg.h>
#include <stdio.h>

void shmwin_say(const char *format, ...)
{
    char line[SHMWIN_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    // Window names and values are the user's text.
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    fprintf(stderr, "shmwin: %s\n", line);
}

int shmwin_refuse(const struct shmwin_window *window, const char *call, int error_class,
                  const char *format, ...)
{
    char reason[SHMWIN_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const char *name = window->win->w_name;
    shmwin_say("%s on window %s, rank %d: %s", call, *name ? name : "(unnamed)", window->rank,
               reason);
    return error_class;
}
