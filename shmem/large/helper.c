#include "shmem/large/helper.h"

#include "shmem/queue/device_work.h"
#include "shmem/sync/mutex.h"
#include "shmem/sync/wait.h"

#include <stdlib.h>

enum {
    POLLS_PER_TURN = 16,      // of the boards that were not the last to need help
    LONGEST_PIECE_NS = 40000, // after which the helper is back at its own business
    BOUNCE_BYTES = 4 * SHMWIN_UNIT_BYTES,
};

#define SHARE 0.6f       // of the piece with which both sides would finish together
#define FORGETTING 0.98f // for each task that seemed not worth a piece

// All that follows is guarded by the mutex, which is held during a piece.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, shmwin_board) boards = TAILQ_HEAD_INITIALIZER(boards);
static struct shmwin_board *latest, *in_turn;
static unsigned polls;

static struct sighting {
    const struct shmwin_task *task;
    uint32_t serial;
    bool is_declined;
} last;

// This process's time for a unit over the origin's, without process_vm_* and with; 0 if unknown.
static float slowness[2][SHMWIN_SIZE_CLASSES];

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

// A rank may have made its own view of a window read-only, and is no party to the transfer.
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
    if (!board->may_use_kernel || !task->may_use_kernel ||
        (!board->origins &&
         !(board->origins = calloc((size_t)board->ranks, sizeof *board->origins))))
        return NULL;
    struct shmwin_process *origin = &board->origins[task - board->tasks];
    origin->identity = task->origin;
    return shmwin_vm_is_allowed(origin) ? origin : NULL;
}

// All operands are here before any is applied, so a failure changes nothing.
static bool update_by_kernel(struct shmwin_process *origin, const struct shmwin_large *large,
                             struct shmwin_cursor *near, struct shmwin_cursor *far, size_t bytes)
{
    static alignas(SHMWIN_LINE) char bounce[BOUNCE_BYTES];
    struct shmwin_cursor operands;
    shmwin_cursor_run(&operands, (uintptr_t)bounce, bytes);
    if (bytes > sizeof bounce || shmwin_vm_copy(origin, false, &operands, near, bytes) < bytes)
        return false;
    shmwin_update_bulk(&large->update, far, &operands, NULL, bytes);
    return true;
}

static bool work_by_kernel(struct shmwin_process *origin, const struct shmwin_large *large,
                           struct shmwin_slice piece)
{
    struct shmwin_cursor near, far;
    shmwin_cursor_at(&near, &large->near, piece.offset);
    shmwin_cursor_at(&far, &large->far, piece.offset);
    if (large->action == SHMWIN_UPDATE)
        return update_by_kernel(origin, large, &near, &far, piece.bytes);
    return shmwin_vm_copy(origin, large->action == SHMWIN_GET, &far, &near, piece.bytes) ==
           piece.bytes;
}

// Returns how many of the units, from the first on, are done.
static uint32_t work_in_steps(struct shmwin_process *origin, const struct shmwin_large *large,
                              const struct shmwin_task *task, uint32_t first, uint32_t units)
{
    uint32_t step = large->action == SHMWIN_UPDATE ? BOUNCE_BYTES / SHMWIN_UNIT_BYTES : units;
    uint32_t done = 0;
    for (uint32_t some; origin && done < units; done += some) {
        some = (uint32_t)shmwin_min(step, units - done);
        if (!work_by_kernel(origin, large, shmwin_task_piece(task, first + done, some)))
            break;
    }
    return done;
}

static uint32_t work(struct shmwin_board *board, const struct shmwin_task *task, uint32_t first,
                     uint32_t units)
{
    struct opened_side near, far;
    struct shmwin_large large = {task->action,
                                 open_side(&near, board, &task->near, task->all_bytes),
                                 open_side(&far, board, &task->far, task->all_bytes),
                                 task->all_bytes,
                                 {task->op, task->type, board->stripes, 0},
                                 task->way};
    large.update.key_bias = task->key - large.far.address;
    if (!far.view.at && task->helper != board->rank)
        units = 0;
    else if (near.view.at)
        shmwin_work_on(&large, shmwin_task_piece(task, first, units));
    else
        units = work_in_steps(origin_of(board, task), &large, task, first, units);
    shmwin_view_close(&near.view);
    shmwin_view_close(&far.view);
    return units;
}

static void give_back(struct shmwin_task *task, uint32_t first, uint32_t units, uint32_t done)
{
    for (uint32_t unit = first + done; unit < first + units; unit++)
        atomic_fetch_or(&task->failed[unit / 64], UINT64_C(1) << unit % 64);
    if (done < units)
        task->has_failures = true;
    // Releases the work and the marks to the origin, which may post another task at once.
    atomic_fetch_add_explicit(&task->returned, units, memory_order_release);
}

// A piece that is done before the origin runs out of work.
static uint32_t choose_units(uint32_t left, float unit_ns, float slower)
{
    if (slower == 0)
        return left > 2;
    float fair = (float)left / (1 + slower), most = LONGEST_PIECE_NS / (unit_ns * slower);
    if (fair < 1)
        return 0;
    return (uint32_t)shmwin_max(1, (size_t)(SHARE * fair < most ? SHARE * fair : most));
}

// A first touch or an interruption can make one piece very slow.
static void note_slowness(float *known, float seen)
{
    if (*known == 0)
        *known = seen;
    else
        *known = (*known + (seen < 3 * *known ? seen : 3 * *known)) / 2;
}

static void take_a_piece(struct shmwin_board *board, struct shmwin_task *task, uint64_t seen)
{
    const memory_order relaxed = memory_order_relaxed;
    bool is_forced = atomic_load_explicit(&task->is_forced, relaxed);
    float unit_ns = (float)atomic_load_explicit(&task->unit_ns, relaxed);
    float *slower = &slowness[atomic_load_explicit(&task->needs_kernel, relaxed)]
                             [atomic_load_explicit(&task->size_class, relaxed)];
    uint32_t left = shmwin_units_in(seen);
    uint32_t units = is_forced ? 1 + left / 4 : choose_units(left, unit_ns, *slower);
    if (!units || (!is_forced && shmwin_wait_is_crowded())) {
        *slower *= *slower > 1 ? FORGETTING : 1;
        last.is_declined = true;
        return;
    }
    uint64_t start = shmwin_now_ns();
    // Acquires the description from the origin's post.
    if (!atomic_compare_exchange_strong(&task->untaken, &seen, seen - ((uint64_t)units << 32)))
        return;
    uint32_t first = (uint32_t)(seen >> 32) - units, done = work(board, task, first, units);
    give_back(task, first, units, done);
    last.is_declined = done < units;
    if (!is_forced)
        note_slowness(slower, done < units
                                  ? SHMWIN_TASK_UNITS
                                  : (float)(shmwin_now_ns() - start) / ((float)units * unit_ns));
}

static struct shmwin_task *task_on(const struct shmwin_board *board)
{
    const int whom[] = {board->rank, board->ranks};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(whom); i++) {
        uint32_t origin = atomic_load_explicit(&board->calls[whom[i]].origin, memory_order_relaxed);
        if (origin && origin != (uint32_t)board->rank + 1)
            return &board->tasks[origin - 1];
    }
    return NULL;
}

// A rank that polls once is not waiting, so it takes nothing of a task that it sees first.
static bool look_at(struct shmwin_board *board)
{
    struct shmwin_task *task = task_on(board);
    if (!task || shmwin_device) // a helper could not tell GPU memory from its own
        return false;
    latest = board;
    uint32_t serial = atomic_load_explicit(&task->serial, memory_order_relaxed);
    if (last.task != task || last.serial != serial) {
        last = (struct sighting){task, serial, false};
        return true;
    }
    uint64_t seen = atomic_load_explicit(&task->untaken, memory_order_relaxed);
    if (!last.is_declined && shmwin_units_in(seen))
        take_a_piece(board, task, seen);
    return !last.is_declined;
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
