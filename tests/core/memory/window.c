#include "tests/core/memory/window.h"

#include <unistd.h>

#include "tests/core/support/support.h"

enum { CONTROL_BYTES = 1000 };

void window_lay_out(struct window *window)
{
    window->request =
        (struct shmwin_page_request){.placement = window->placement,
                                     .huge_pages = window->huge_pages,
                                     .ranks = window->ranks,
                                     .pieces = window->pieces,
                                     .is_launched_on_one_node = window->is_launched_on_one_node};
    struct shmwin_layout_request wanted = {.start = CONTROL_BYTES,
                                           .contiguous = window->contiguous};
    assert_int_equal(shmwin_lay_out(wanted, window->pieces, window->ranks, &window->request.span),
                     0);
}

void window_open(struct window *window)
{
    window_lay_out(window);
    struct shmwin_stretch span = window->request.span;
    int fd = shmwin_huge_file_create(&window->handle, &window->offer);
    assert_int_equal(shmwin_file_grow(fd, span.end), 0);
    assert_int_equal(
        shmwin_segment_map(fd, window->handle.id, span.end, span.alignment, &window->segment), 0);
}

void window_close(struct window *window)
{
    shmwin_segment_release(window->segment);
    close(window->handle.fd);
}

size_t window_place(struct window *window, size_t rank, size_t allowance)
{
    window->request.rank = rank;
    struct shmwin_page_plan plan =
        shmwin_plan_pages(&window->request, shmwin_machine(), window->offer, allowance);
    return shmwin_place_pages(&window->request, &plan, window->segment);
}
