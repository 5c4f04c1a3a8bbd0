// Compiler and cache-line vocabulary for the whole project.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHMWIN_LINE 64

#define SHMWIN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SHMWIN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SHMWIN_INLINE static inline __attribute__((always_inline))
#define SHMWIN_NOINLINE __attribute__((noinline))
#define SHMWIN_COLD __attribute__((cold, noinline))
#define SHMWIN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t shmwin_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t shmwin_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

// `unit` is a power of two.
static inline size_t shmwin_round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}
