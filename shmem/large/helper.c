#include "shmem/large/helper.h"

#include "shmem/queue/device_work.h"
#include "shmem/sync/mutex.h"
#include "shmem/sync/wait.h"

#include <stdlib.h>

enum {
    // The board that last needed help is polled every time, and one of the others every so many
    // polls.
    POLLS_PER_TURN = 4,
    MOST_UNITS = 32, // per piece; between pieces the helper runs its own progress
    BOUNCE_UNITS = 4,
};

// All that follows is guarded by the mutex, which is held during a piece.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, shmwin_board) boards = TAILQ_HEAD_INITIALIZER(boards);
static struct shmwin_board *latest, *in_turn;
static unsigned polls;

void shmwin_help_watch(struct shmwin_board *board)
{
    shmwin_mutex_lock(&mutex);
    TAILQ_INSERT_TAIL(&boards, board, link);
    board->is_watched = true;
    latest = board;
    shmwin_mutex_unlock(&mutex);
}

void shmwin_help_unwatch(struct shmwin_board *board)
{
    if (!board->is_watched)
        return;
    shmwin_mutex_lock(&mutex);
    TAILQ_REMOVE(&boards, board, link);
    latest = latest == board ? TAILQ_FIRST(&boards) : latest;
    in_turn = in_turn == board ? NULL : in_turn;
    shmwin_mutex_unlock(&mutex);
    shmwin_view_keeper_clear(&board->views);
    free(board->origins);
    board->is_watched = false;
}

void shmwin_help_suspend(void)
{
    shmwin_mutex_lock(&mutex);
}

void shmwin_help_resume(void)
{
    shmwin_mutex_unlock(&mutex);
}

// One side of a task, at addresses of this process if its view is open.
struct opened_side {
    struct shmwin_view view;
    struct shmwin_plan plan;
};

// The program may have protected its own view of a window, so the helper uses a second one.
static bool open_view(const struct shmwin_file_range *file_range, struct shmwin_board *board,
                      struct shmwin_view *view)
{
    if (shmwin_view_open(file_range, &board->views, view) && view->segment) {
        char *twin = shmwin_segment_twin(view->segment);
        view->at = twin ? twin + file_range->offset : NULL;
    }
    return view->at;
}

static struct shmwin_buffer open_side(struct opened_side *opened, struct shmwin_board *board,
                                      const struct shmwin_side *side, size_t bytes)
{
    uintptr_t address = side->address;
    if (open_view(&side->file_range, board, &opened->view))
        address += (uintptr_t)opened->view.at - side->file_range.start;
    if (!side->length)
        return (struct shmwin_buffer){.address = address, .bytes = bytes};
    opened->plan = (struct shmwin_plan){side->steps, side->length, side->levels, side->extent, {0}};
    return (struct shmwin_buffer){address, bytes, &opened->plan, side->items};
}

// NULL if process_vm_* does not reach it.
static struct shmwin_process *origin_of(struct shmwin_board *board, const struct shmwin_task *task)
{
    if (!board->may_use_process_vm || !task->may_use_process_vm ||
        (!board->origins &&
         !(board->origins = calloc((size_t)board->ranks, sizeof *board->origins))))
        return NULL;
    struct shmwin_process *origin = &board->origins[task->origin_rank];
    origin->identity = task->origin;
    return shmwin_vm_is_allowed(origin) ? origin : NULL;
}

// All operands are read from the origin before any is applied, so a failure changes nothing.
static bool update_by_process_vm(struct shmwin_process *origin, const struct shmwin_large *large,
                                 struct shmwin_cursor *near, struct shmwin_cursor *far,
                                 size_t bytes)
{
    static alignas(SHMWIN_LINE) char bounce[BOUNCE_UNITS * SHMWIN_UNIT_BYTES];
    struct shmwin_cursor operands;
    shmwin_cursor_run(&operands, (uintptr_t)bounce, bytes);
    if (bytes > sizeof bounce || shmwin_vm_copy(origin, false, &operands, near, bytes) < bytes)
        return false;
    shmwin_update_bulk(&large->update, far, &operands, NULL, bytes);
    return true;
}

static bool work_by_process_vm(struct shmwin_process *origin, const struct shmwin_large *large,
                               struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    if (large->action == SHMWIN_UPDATE)
        return update_by_process_vm(origin, large, &near, &far, piece.bytes);
    return shmwin_vm_copy(origin, large->action == SHMWIN_GET, &far, &near, piece.bytes) ==
           piece.bytes;
}

// Goes from the back, so that what is left undone borders on the untaken units.
static size_t work_in_steps(struct shmwin_process *origin, const struct shmwin_large *large,
                            const struct shmwin_task *task, size_t first, size_t units)
{
    size_t step = large->action == SHMWIN_UPDATE ? BOUNCE_UNITS : units;
    for (size_t some; origin && units; units -= some) {
        some = shmwin_min(step, units);
        if (!work_by_process_vm(origin, large, shmwin_task_piece(task, first + units - some, some)))
            break;
    }
    return units;
}

// Returns how many of the units, from the first on, are left undone.
static size_t work(struct shmwin_board *board, const struct shmwin_task *task, size_t first,
                   size_t units)
{
    struct opened_side near, far;
    struct shmwin_large large = {task->action,
                                 open_side(&near, board, &task->near, task->all_bytes),
                                 open_side(&far, board, &task->far, task->all_bytes),
                                 task->all_bytes,
                                 {task->op, task->type, board->stripes, 0},
                                 task->streams};
    large.update.key_bias = task->key - large.far.address;
    bool reaches_far = far.view.at || shmwin_range_is_private(&task->far.file_range);
    if (reaches_far && near.view.at) {
        shmwin_work_on(&large, shmwin_task_piece(task, first, units));
        units = 0;
    } else if (reaches_far) {
        units = work_in_steps(origin_of(board, task), &large, task, first, units);
    }
    shmwin_view_close(&near.view);
    shmwin_view_close(&far.view);
    return units;
}

static size_t choose_units(struct shmwin_units seen)
{
    size_t left = (size_t)(seen.end - seen.first);
    size_t most =
        shmwin_min(seen.end - shmwin_max(seen.first, shmwin_min(seen.kept, seen.end)), MOST_UNITS);
    if (seen.pace != SHMWIN_PACE_FORCED && shmwin_wait_is_crowded())
        return 0;
    if (seen.pace == SHMWIN_PACE_SLOW)
        return left < SHMWIN_SLOW_UNITS ? 0 : shmwin_min(left / SHMWIN_SLOWNESS, most);
    return most;
}

static void let_go(struct shmwin_task *task, struct shmwin_units seen, size_t undone)
{
    struct shmwin_units next;
    // Releases the work to the origin's next look at the units.
    do {
        next = seen;
        next.end = (uint16_t)(seen.end + undone);
        next.is_held = false;
    } while (!atomic_compare_exchange_weak(&task->units, &seen, next));
}

// Returns whether another piece may follow.
static bool do_a_piece(struct shmwin_board *board, struct shmwin_task *task)
{
    struct shmwin_units seen = atomic_load_explicit(&task->units, memory_order_relaxed), next;
    size_t units;
    // Acquires the description and the buffers from the origin's post.
    do {
        units = choose_units(seen);
        if (!units)
            return false;
        next = seen;
        next.end = (uint16_t)(seen.end - units);
        next.is_held = true;
    } while (!atomic_compare_exchange_weak(&task->units, &seen, next));
    size_t undone = work(board, task, next.end, units);
    let_go(task, next, undone);
    return !undone && choose_units(next);
}

// The first poll after an origin has asked only acknowledges that, and takes no piece: a rank that
// polls just once is not waiting, and should not be held up.
static bool look_at(struct shmwin_board *board)
{
    struct shmwin_task *task = &board->tasks[board->rank];
    if (shmwin_device) // a helper could not tell GPU memory from its own
        return false;
    // Pairs with the origin's call, which follows its post.
    if (atomic_load_explicit(&task->is_called, memory_order_acquire)) {
        atomic_store_explicit(&task->is_called, false, memory_order_relaxed);
        board->has_answered = true;
        latest = board;
        return true;
    }
    if (!board->has_answered)
        return false;
    board->has_answered = do_a_piece(board, task);
    return true;
}

int shmwin_help_poll(void)
{
    if (!shmwin_mutex_try(&mutex))
        return 0;
    bool has_task = latest && look_at(latest);
    if (latest && !has_task && ++polls % POLLS_PER_TURN == 0) {
        in_turn =
            in_turn && TAILQ_NEXT(in_turn, link) ? TAILQ_NEXT(in_turn, link) : TAILQ_FIRST(&boards);
        has_task = in_turn != latest && look_at(in_turn);
    }
    shmwin_mutex_unlock(&mutex);
    return has_task;
}
