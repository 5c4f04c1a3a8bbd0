// Assertions for programs that run under mpirun. A failed one prints where the rank was and ends
// the job.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#include "shmem/base.h"

enum { EXIT_SKIPPED = 77 };

#define COUNT_OF(array) ((int)SHMWIN_COUNT_OF(array))

// The arguments after the condition are a printf format and its values.
#define CHECK_THAT(condition, ...) \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_EQUAL(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_BYTES(actual, expected, bytes) \
    check_bytes(__FILE__, __LINE__, #actual, actual, expected, bytes)
#define CHECK_FILLED(actual, byte, bytes) \
    check_filled(__FILE__, __LINE__, #actual, actual, byte, bytes)
// The call's window or communicator needs MPI_ERRORS_RETURN.
#define CHECK_CLASS(call, error_class) check_class(__FILE__, __LINE__, #call, call, error_class)

// Names what the process is doing, for failure messages, and gives it a minute to get it done.
void check_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Adds what this thread is trying to its failure messages, until the next check_begin.
void check_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Zeroed heap memory, or the end of the test.
void *check_calloc(size_t count, size_t size) __attribute__((returns_nonnull));

_Noreturn void check_failed(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *what, long long actual,
                 long long expected);
void check_bytes(const char *file, int line, const char *what, const void *actual,
                 const void *expected, size_t bytes);
void check_filled(const char *file, int line, const char *what, const void *actual,
                  unsigned char byte, size_t bytes);
void check_class(const char *file, int line, const char *what, int code, int expected);
