#include "tests/mpi/support/check.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, TEXT_BYTES = 512 };

static char activity[TEXT_BYTES];
static char timeout_message[2 * TEXT_BYTES];
static _Thread_local char detail[TEXT_BYTES];

// From the launcher, so that it is known without MPI_COMM_WORLD.
static const char *rank_name(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    return rank ? rank : "0";
}

static void time_out(int signal_number)
{
    (void)signal_number;
    ssize_t written = write(STDERR_FILENO, timeout_message, strlen(timeout_message));
    (void)written;
    _Exit(EXIT_FAILURE);
}

void check_begin(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(activity, sizeof activity, format, values);
    va_end(values);
    detail[0] = '\0';

    snprintf(timeout_message, sizeof timeout_message, "FAIL on rank %s in %s: hangs\n", rank_name(),
             activity);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = time_out}, NULL);
    alarm(PATIENCE_SECONDS);
}

void check_detail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(detail, sizeof detail, format, values);
    va_end(values);
}

void *check_calloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    CHECK_THAT(memory, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}

void check_failed(const char *file, int line, const char *format, ...)
{
    char reason[2 * TEXT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    fprintf(stderr, "FAIL on rank %s in %s%s%s: %s:%d: %s\n", rank_name(), activity,
            detail[0] ? ", " : "", detail, file, line, reason);
    _Exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, long long actual, long long expected)
{
    if (actual != expected)
        check_failed(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t bytes)
{
    const unsigned char *have = actual, *want = expected;
    if (bytes == 0 || memcmp(have, want, bytes) == 0)
        return;
    for (size_t i = 0; i < bytes; i++)
        if (have[i] != want[i])
            check_failed(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", i, what, have[i],
                         want[i]);
    check_failed(file, line, "%s was wrong and is still changing", what);
}

void check_filled(const char *file, int line, const char *what, const void *actual,
                  unsigned char byte, size_t bytes)
{
    const unsigned char *have = actual;
    for (size_t i = 0; i < bytes; i++)
        if (have[i] != byte)
            check_failed(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", i, what, have[i],
                         byte);
}

void check_class(const char *file, int line, const char *what, int code, int expected)
{
    int actual, length;
    MPI_Error_class(code, &actual);
    if (actual == expected)
        return;
    char have[MPI_MAX_ERROR_STRING], want[MPI_MAX_ERROR_STRING];
    MPI_Error_string(actual, have, &length);
    MPI_Error_string(expected, want, &length);
    check_failed(file, line, "%s gave \"%s\", not \"%s\"", what, have, want);
}
