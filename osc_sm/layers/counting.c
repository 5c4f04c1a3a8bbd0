#include "osc_sm/layers/counting.h"

#include "osc_sm/module.h"
#include "osc_sm/window/window.h"

static ompi_osc_base_module_t inner;

static void add(const ompi_win_t *win, enum shmwin_counter counter, uint64_t amount)
{
    shmwin_window_count(shmwin_window_of(win), counter, amount);
}

// Completion waits only where there are queues. 0 stands for "not timed".
static uint64_t start_if_queued(const ompi_win_t *win)
{
    return shmwin_window_of(win)->has_queues ? shmwin_now_ns() : 0;
}

static int end_wait(const ompi_win_t *win, uint64_t start, int status)
{
    if (start)
        add(win, SHMWIN_WAIT_NS, shmwin_now_ns() - start);
    return status;
}

static int count_operation(const ompi_win_t *win, enum shmwin_counter counter, int count,
                           const ompi_datatype_t *type, int status)
{
    if (status == MPI_SUCCESS) {
        add(win, counter, 1);
        add(win, SHMWIN_BYTES, (size_t)count * type->super.size);
    }
    return status;
}

#define COUNTED(counter, call) \
    return count_operation(win, counter, target_count, target_type, inner.osc_##call)

#define TIMED(from, call) \
    uint64_t start = from; \
    return end_wait(win, start, inner.osc_##call)
#define MAY_WAIT(call) TIMED(shmwin_now_ns(), call)
#define COMPLETES(call) TIMED(start_if_queued(win), call)

static int put(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_win_t *win)
{
    COUNTED(SHMWIN_PUTS, put(SHMWIN_PASS(origin), SHMWIN_PASS_TARGET, win));
}

static int get(void *result, SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_win_t *win)
{
    COUNTED(SHMWIN_GETS, get(SHMWIN_PASS(result), SHMWIN_PASS_TARGET, win));
}

static int rput(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_win_t *win,
                ompi_request_t **request)
{
    COUNTED(SHMWIN_PUTS, rput(SHMWIN_PASS(origin), SHMWIN_PASS_TARGET, win, request));
}

static int rget(void *result, SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_win_t *win,
                ompi_request_t **request)
{
    COUNTED(SHMWIN_GETS, rget(SHMWIN_PASS(result), SHMWIN_PASS_TARGET, win, request));
}

static int accumulate(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_op_t *op,
                      ompi_win_t *win)
{
    COUNTED(SHMWIN_ACCUMULATES, accumulate(SHMWIN_PASS(origin), SHMWIN_PASS_TARGET, op, win));
}

static int raccumulate(const void *origin, SHMWIN_ITEMS(origin), SHMWIN_TARGET, ompi_op_t *op,
                       ompi_win_t *win, ompi_request_t **request)
{
    COUNTED(SHMWIN_ACCUMULATES,
            raccumulate(SHMWIN_PASS(origin), SHMWIN_PASS_TARGET, op, win, request));
}

static int get_accumulate(const void *origin, SHMWIN_ITEMS(origin), void *result,
                          SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_op_t *op, ompi_win_t *win)
{
    COUNTED(SHMWIN_ACCUMULATES,
            get_accumulate(SHMWIN_PASS(origin), SHMWIN_PASS(result), SHMWIN_PASS_TARGET, op, win));
}

static int rget_accumulate(const void *origin, SHMWIN_ITEMS(origin), void *result,
                           SHMWIN_ITEMS(result), SHMWIN_TARGET, ompi_op_t *op, ompi_win_t *win,
                           ompi_request_t **request)
{
    COUNTED(SHMWIN_ACCUMULATES, rget_accumulate(SHMWIN_PASS(origin), SHMWIN_PASS(result),
                                                SHMWIN_PASS_TARGET, op, win, request));
}

static int fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                        ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win)
{
    return count_operation(win, SHMWIN_ACCUMULATES, 1, type,
                           inner.osc_fetch_and_op(origin, result, type, rank, disp, op, win));
}

static int compare_and_swap(const void *origin, const void *compare, void *result,
                            ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win)
{
    return count_operation(
        win, SHMWIN_ACCUMULATES, 1, type,
        inner.osc_compare_and_swap(origin, compare, result, type, rank, disp, win));
}

static int fence(int asserts, ompi_win_t *win)
{
    MAY_WAIT(fence(asserts, win));
}

static int start_access(ompi_group_t *group, int asserts, ompi_win_t *win)
{
    MAY_WAIT(start(group, asserts, win));
}

static int wait_for_origins(ompi_win_t *win)
{
    MAY_WAIT(wait(win));
}

static int lock(int lock_type, int target, int asserts, ompi_win_t *win)
{
    MAY_WAIT(lock(lock_type, target, asserts, win));
}

static int lock_all(int asserts, ompi_win_t *win)
{
    MAY_WAIT(lock_all(asserts, win));
}

static int complete(ompi_win_t *win)
{
    COMPLETES(complete(win));
}

static int unlock(int target, ompi_win_t *win)
{
    COMPLETES(unlock(target, win));
}

static int unlock_all(ompi_win_t *win)
{
    COMPLETES(unlock_all(win));
}

static int flush(int target, ompi_win_t *win)
{
    COMPLETES(flush(target, win));
}

static int flush_all(ompi_win_t *win)
{
    COMPLETES(flush_all(win));
}

static int flush_local(int target, ompi_win_t *win)
{
    COMPLETES(flush_local(target, win));
}

static int flush_local_all(ompi_win_t *win)
{
    COMPLETES(flush_local_all(win));
}

void shmwin_count_calls(ompi_osc_base_module_t *module)
{
    inner = *module;
    SHMWIN_REPLACE_OPERATIONS(module);
    module->osc_fence = fence;
    module->osc_start = start_access;
    module->osc_wait = wait_for_origins;
    module->osc_lock = lock;
    module->osc_lock_all = lock_all;
    module->osc_complete = complete;
    module->osc_unlock = unlock;
    module->osc_unlock_all = unlock_all;
    module->osc_flush = flush;
    module->osc_flush_all = flush_all;
    module->osc_flush_local = flush_local;
    module->osc_flush_local_all = flush_local_all;
}
