#include "osc_sm/tools/command/text.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *shmwin_keep(const void *item, size_t bytes)
{
    void *copy = malloc(bytes);
    if (!copy)
        err(EXIT_FAILURE, "cannot write the report");
    return memcpy(copy, item, bytes);
}

char *shmwin_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        err(EXIT_FAILURE, "cannot write the report");
    va_end(arguments);
    return text;
}

const char *shmwin_text_printable(const char *text)
{
    char *copy = shmwin_text("%s", text);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return copy;
}

static const char *scaled(double value, double step, const char *const *units)
{
    for (; value >= 999.5 && units[1]; units++)
        value /= step;
    return shmwin_text("%.3g%s", value, *units);
}

const char *shmwin_text_bytes(double bytes)
{
    return scaled(bytes, 1024, (const char *[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

const char *shmwin_text_count(double count)
{
    return scaled(count, 1000, (const char *[]){"", "k", "M", "G", NULL});
}
