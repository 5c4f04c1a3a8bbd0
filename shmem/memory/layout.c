#include "shmem/memory/layout.h"

#include <errno.h>
#include <unistd.h>

size_t shmwin_page_size(void)
{
    return (size_t)getpagesize();
}

// What one page of page-table entries maps.
size_t shmwin_huge_page_size(void)
{
    size_t page = shmwin_page_size();
    return page * (page / sizeof(uint64_t));
}

static size_t add_saturating(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

// Moves the span's end to where a run or piece of `bytes` may start.
static void align_end(struct shmwin_stretch *span, size_t bytes, size_t alignment)
{
    if (bytes == 0)
        return;
    size_t huge = shmwin_huge_page_size();
    alignment = shmwin_max(alignment, bytes >= huge ? huge : shmwin_page_size());
    span->alignment = shmwin_max(span->alignment, alignment);
    span->end = add_saturating(span->end, -span->end & (alignment - 1));
}

int shmwin_lay_out(struct shmwin_layout_request request, struct shmwin_piece *pieces, size_t count,
                   struct shmwin_stretch *span)
{
    struct shmwin_stretch laid = {.begin = request.start,
                                  .end = request.start,
                                  .alignment = shmwin_page_size(),
                                  .contiguous = request.contiguous};
    for (size_t i = 0; i < count; i++)
        laid.bytes = add_saturating(laid.bytes, pieces[i].bytes);

    if (request.contiguous)
        align_end(&laid, laid.bytes, request.alignment);
    for (size_t i = 0; i < count; i++) {
        if (!request.contiguous)
            align_end(&laid, pieces[i].bytes, request.alignment);
        pieces[i].offset = laid.end;
        laid.end = add_saturating(laid.end, pieces[i].bytes);
    }
    if (laid.end > PTRDIFF_MAX)
        return -EOVERFLOW;

    for (size_t i = count; i-- > 0;) {
        if (pieces[i].bytes > 0)
            laid.begin = pieces[i].offset;
    }
    *span = laid;
    return 0;
}
