#include "tests/faults/support/attempt.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USER_BYTE = 0x5c };

bool on_any_rank(MPI_Comm comm, bool condition)
{
    MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_C_BOOL, MPI_LOR, comm);
    return condition;
}

struct attempt attempt_prepare(MPI_Comm comm, const struct kind *kind, size_t bytes)
{
    struct attempt attempt = {
        .window = {.win = MPI_WIN_NULL, .comm = comm, .kind = kind, .size = bytes},
        .info = hints_create(kind->hints),
    };
    struct window *window = &attempt.window;
    if (kind->memory != MEMORY_OWN) {
        window->buffer = buffer_open(kind->memory, bytes, comm);
        window->base = window->buffer.base;
        window->size = window->buffer.size;
        memset(window->base, USER_BYTE, window->size);
    }

    int ranks;
    MPI_Aint start = kind->flavor == MPI_WIN_FLAVOR_DYNAMIC ? (MPI_Aint)window->base : 0;
    MPI_Comm_size(comm, &ranks);
    window->starts = check_calloc((size_t)ranks, sizeof *window->starts);
    MPI_Allgather(&start, 1, MPI_AINT, window->starts, 1, MPI_AINT, comm);
    return attempt;
}

static int create(struct window *window, MPI_Info info)
{
    MPI_Aint size = (MPI_Aint)window->size;
    switch (window->kind->flavor) {
    case MPI_WIN_FLAVOR_SHARED:
        return MPI_Win_allocate_shared(size, 1, info, window->comm, &window->base, &window->win);
    case MPI_WIN_FLAVOR_ALLOCATE:
        return MPI_Win_allocate(size, 1, info, window->comm, &window->base, &window->win);
    case MPI_WIN_FLAVOR_CREATE:
        return MPI_Win_create(window->base, size, 1, info, window->comm, &window->win);
    default:
        return MPI_Win_create_dynamic(info, window->comm, &window->win);
    }
}

// Only the stream is replaced, so the report of a crash still reaches the descriptor.
void attempt_create(struct attempt *attempt)
{
    struct window *window = &attempt->window;
    FILE *real_stderr = stderr;
    FILE *transcript = fmemopen(attempt->messages, sizeof attempt->messages - 1, "w");
    CHECK(transcript);
    stderr = transcript;
    MPI_Comm_set_errhandler(window->comm, MPI_ERRORS_RETURN);

    attempt->creation_code = create(window, attempt->info);
    if (attempt->creation_code == MPI_SUCCESS && window->kind->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
        attempt->attach_code = MPI_Win_attach(window->win, window->base, (MPI_Aint)window->size);
        MPI_Win_set_errhandler(window->win, MPI_ERRORS_ARE_FATAL);
    }

    MPI_Comm_set_errhandler(window->comm, MPI_ERRORS_ARE_FATAL);
    stderr = real_stderr;
    fclose(transcript);
}

void attempt_check_message(const struct attempt *attempt, const char *pattern)
{
    bool matches = fnmatch(pattern, attempt->messages, FNM_EXTMATCH) == 0;
    if (on_any_rank(attempt->window.comm, matches))
        return;
    fputs(attempt->messages, stderr);
    MPI_Barrier(attempt->window.comm);
    CHECK_THAT(matches, "no rank's message matches \"%s\"", pattern);
}

bool attempt_judge(struct attempt *attempt)
{
    const struct window *window = &attempt->window;
    bool refused = on_any_rank(window->comm, attempt->creation_code != MPI_SUCCESS);
    CHECK_THAT(!refused || attempt->creation_code != MPI_SUCCESS,
               "this rank has a window that another was refused");
    CHECK(refused == (window->win == MPI_WIN_NULL));
    if (attempt->attach_code != MPI_SUCCESS)
        CHECK_CLASS(attempt->attach_code, MPI_ERR_RMA_ATTACH);
    if (window->kind->memory != MEMORY_OWN)
        CHECK_FILLED(window->base, USER_BYTE, window->size);

    bool failed = on_any_rank(window->comm, refused || attempt->attach_code != MPI_SUCCESS);
    if (failed)
        attempt_check_message(attempt, "shmwin: *");
    return !failed;
}

void attempt_finish(struct attempt *attempt)
{
    struct window *window = &attempt->window;
    if (window->win != MPI_WIN_NULL)
        MPI_Win_free(&window->win);
    if (window->kind->memory != MEMORY_OWN)
        buffer_close(&window->buffer);
    MPI_Info_free(&attempt->info);
    free(window->starts);
}

void attempt_displace_spare(void)
{
    MPI_Win win;
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_free(&win);
}
