#include "osc_sm/tools/command/text.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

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

// 0 unless a character of several bytes begins here, in its shortest form.
static int count_utf8(const unsigned char *at)
{
    int bytes = *at >= 0xf5 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 0;
    for (int i = 1; i < bytes; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    int start = bytes ? at[0] << 8 | at[1] : 0;
    return (start >= 0xe080 && start < 0xe0a0) || (start >= 0xeda0 && start < 0xee00) ||
                   (start >= 0xf080 && start < 0xf090) || start >= 0xf490
               ? 0
               : bytes;
}

void shmwin_print_json(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int bytes = count_utf8(at);
        if (bytes)
            fwrite(at, 1, (size_t)bytes, file);
        else if (*at < ' ' || *at >= 0x7f || *at == '"' || *at == '\\')
            fprintf(file, "\\u%04x", *at > 0x7f ? 0xfffd : *at);
        else
            fputc(*at, file);
        at += bytes ? bytes : 1;
    }
    fputc('"', file);
}
