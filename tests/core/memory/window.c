#include "tests/core/memory/window.h"

#include <unistd.h>

#include "shmem/memory/text.h"
#include "tests/core/support/support.h"

enum { CONTROL_BYTES = 1000 };

void window_lay_out(struct window *window)
{
    window->request = (struct shmwin_page_request){.placement = window->placement,
                                                   .huge_pages = window->huge_pages,
                                                   .ranks = window->ranks,
                                                   .pieces = window->pieces,
                                                   .localities = window->localities};
    struct shmwin_layout_request wanted = {.start = CONTROL_BYTES,
                                           .contiguous = window->contiguous};
    assert_int_equal(shmwin_lay_out(wanted, window->pieces, window->ranks, &window->request.span),
                     0);
}

void window_open(struct window *window)
{
    window_lay_out(window);
    struct shmwin_stretch span = window->request.span;
    int fd = shmwin_file_create(span.end, &window->handle);
    assert_true(fd >= 0);
    assert_int_equal(
        shmwin_segment_map(fd, window->handle.id, span.end, span.alignment, &window->segment), 0);
}

void window_close(struct window *window)
{
    shmwin_segment_release(window->segment);
    close(window->handle.fd);
}

size_t window_place(const struct window *window)
{
    struct shmwin_budget budget = shmwin_budget();
    struct shmwin_page_plan plan = shmwin_plan_pages(&window->request, shmwin_machine(), &budget);
    size_t huge = 0;
    for (size_t rank = 0; rank < window->ranks; rank++)
        huge += shmwin_place_pages(&window->request, &plan, rank, window->segment->base);
    return huge;
}

size_t bytes_mapped_huge(void)
{
    char text[4096];
    shmwin_read_text("/proc/self/smaps_rollup", text, sizeof text);
    return shmwin_number_after(text, "ShmemPmdMapped:", 0) * 1024;
}
