#include "shmem/large/touch.h"

enum { SMALLEST_PAGE = 4096 };

// A write is one instruction, so that a fresh page takes one fault and not two.
SHMWIN_INLINE void touch(uintptr_t address, bool writes)
{
    if (!writes) {
        (void)*(const volatile char *)address;
        return;
    }
#ifdef __x86_64__
    __asm__ volatile("orb $0, %0" : "+m"(*(char *)address) : : "cc");
#else
    __atomic_fetch_or((volatile char *)address, 0, __ATOMIC_RELAXED);
#endif
}

// The bytes are a line less than a page apart, which spreads them over the sets of the cache.
static void touch_block(uintptr_t start, size_t size, bool writes)
{
    for (size_t at = 0; at < size; at += SMALLEST_PAGE - SHMWIN_LINE)
        touch(start + at, writes);
    touch(start + size - 1, writes);
}

// Of blocks that are close together, one in each page's length is enough.
static void touch_strip(struct shmwin_strip strip, bool writes)
{
    size_t distance = strip.stride < 0 ? -(size_t)strip.stride : (size_t)strip.stride;
    size_t step = shmwin_max(SMALLEST_PAGE / shmwin_max(distance, 1), 1), last = strip.count - 1;
    for (size_t i = 0; i < last; i += step)
        touch_block(strip.at + i * (uintptr_t)strip.stride, strip.size, writes);
    touch_block(strip.at + last * (uintptr_t)strip.stride, strip.size, writes);
}

void shmwin_touch_pages(const struct shmwin_buffer *buffer, struct shmwin_slice piece, bool writes)
{
    struct shmwin_cursor cursor;
    shmwin_cursor_at(&cursor, buffer, piece.offset);
    for (size_t left = piece.bytes; left;) {
        struct shmwin_strip strip = shmwin_cursor_take(&cursor, left);
        touch_strip(strip, writes);
        left -= strip.size * strip.count;
    }
}
