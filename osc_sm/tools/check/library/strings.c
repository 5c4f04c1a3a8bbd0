// The C library's functions on memory and strings, which the compiler does not instrument.
#include "osc_sm/tools/check/library/library.h"
#include "osc_sm/tools/check/library/runs.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define READS(start, bytes) shmwin_note_range(start, bytes, false, CALLER)
#define WRITES(start, bytes) shmwin_note_range(start, bytes, true, CALLER)

// Where the bytes are known only after the call, its own accesses must not be sampled as well.
static void announce(const void *start, enum shmwin_touch kind)
{
    const struct shmwin_hooks *hooks =
        shmwin_is_watched(&shmwin_check_runtime, (uintptr_t)start) ? shmwin_enter() : NULL;
    if (hooks) {
        hooks->announce(kind);
        shmwin_leave();
    }
}

static size_t length_of(const char *text, size_t most)
{
    announce(text, SHMWIN_LOAD);
    return strnlen(text, most);
}

// The linker sends the program's own calls to the __wrap_ names; later compilers call the others.
#define COPY(name, result) \
    DEFINE(void *, name, void *to, const void *from, size_t bytes) \
    { \
        READS(from, bytes); \
        WRITES(to, bytes); \
        memmove(to, from, bytes); \
        return result; \
    }
#define FILL(name) \
    DEFINE(void *, name, void *to, int byte, size_t bytes) \
    { \
        WRITES(to, bytes); \
        return memset(to, byte, bytes); \
    }
COPY(__wrap_memcpy, to)
COPY(__wrap_memmove, to)
COPY(__wrap_mempcpy, (char *)to + bytes)
COPY(__tsan_memcpy, to)
COPY(__tsan_memmove, to)
FILL(__wrap_memset)
FILL(__tsan_memset)

DEFINE(void, __wrap_bzero, void *to, size_t bytes)
{
    WRITES(to, bytes);
    memset(to, 0, bytes);
}

// A comparison is sure to read only up to the first difference.
#define COMPARE(a, b, most, ends_at_zero) \
    const unsigned char *left = (const void *)(a), *right = (const void *)(b); \
    size_t same = 0; \
    announce(a, SHMWIN_LOAD); \
    announce(b, SHMWIN_LOAD); \
    while (same < (most) && left[same] == right[same] && (left[same] || !(ends_at_zero))) \
        same++; \
    READS(a, shmwin_min(same + 1, most)); \
    READS(b, shmwin_min(same + 1, most)); \
    return same < (most) ? left[same] - right[same] : 0

DEFINE(int, __wrap_memcmp, const void *a, const void *b, size_t bytes)
{
    COMPARE(a, b, bytes, false);
}

DEFINE(int, __wrap_strcmp, const char *a, const char *b)
{
    COMPARE(a, b, SIZE_MAX, true);
}

DEFINE(size_t, __wrap_strlen, const char *text)
{
    size_t length = length_of(text, PTRDIFF_MAX);
    READS(text, length + 1);
    return length;
}

// Copies at most `most` characters and ends them with a zero, whose address it returns.
static char *copy_text(char *to, const char *from, size_t most, uintptr_t pc)
{
    size_t length = length_of(from, most);
    shmwin_note_range(from, shmwin_min(length + 1, most), false, pc);
    shmwin_note_range(to, length + 1, true, pc);
    memmove(to, from, length);
    to[length] = '\0';
    return to + length;
}

DEFINE(char *, __wrap_stpcpy, char *to, const char *from)
{
    return copy_text(to, from, PTRDIFF_MAX, CALLER);
}

DEFINE(char *, __wrap_strcpy, char *to, const char *from)
{
    copy_text(to, from, PTRDIFF_MAX, CALLER);
    return to;
}

DEFINE(char *, __wrap_strcat, char *to, const char *from)
{
    copy_text(to + length_of(to, PTRDIFF_MAX), from, PTRDIFF_MAX, CALLER);
    return to;
}

DEFINE(char *, __wrap_strncat, char *to, const char *from, size_t most)
{
    copy_text(to + length_of(to, PTRDIFF_MAX), from, most, CALLER);
    return to;
}

DEFINE(char *, __wrap_strncpy, char *to, const char *from, size_t bytes)
{
    READS(from, shmwin_min(length_of(from, bytes) + 1, bytes));
    WRITES(to, bytes);
    return strncpy(to, from, bytes);
}

#define PRINT(call, most) \
    va_list arguments; \
    va_start(arguments, format); \
    announce(to, SHMWIN_STORE); \
    int length = call; \
    va_end(arguments); \
    WRITES(to, length < 0 ? 0 : shmwin_min((size_t)length + 1, most)); \
    return length

DEFINE(int, __wrap_sprintf, char *to, const char *format, ...)
{
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang 14 misses the va_start
    PRINT(vsprintf(to, format, arguments), SIZE_MAX);
}

DEFINE(int, __wrap_snprintf, char *to, size_t most, const char *format, ...)
{
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang 14 misses the va_start
    PRINT(vsnprintf(to, most, format, arguments), most);
}

DEFINE(char *, __wrap_fgets, char *to, int most, FILE *file)
{
    announce(to, SHMWIN_STORE);
    char *line = fgets(to, most, file);
    WRITES(to, line ? strlen(line) + 1 : 0);
    return line;
}

DEFINE(void, __wrap_qsort, void *items, size_t count, size_t size,
       int (*compare)(const void *, const void *))
{
    WRITES(items, count > 1 ? count * size : 0);
    qsort(items, count, size, compare);
}
