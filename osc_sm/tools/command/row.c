#include "osc_sm/tools/command/row.h"

#include <stdarg.h>
#include <stdio.h>

void shmwin_row(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("  %-27s ", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}
