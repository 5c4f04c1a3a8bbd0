#include "osc_sm/windows/network/create.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/announcement.h"
#include "osc_sm/windows/network/rma.h"
#include "osc_sm/windows/network/spanning.h"
#include "osc_sm/windows/network/sync.h"
#include "osc_sm/windows/setup/free.h"
#include "osc_sm/windows/setup/hand_over.h"

#include <stdlib.h>

bool shmwin_spanning_is_wanted(const struct shmwin_request *request)
{
    static atomic_flag has_warned;
    long given = shmwin_hint_given(request->info, SHMWIN_HINT_SPAN_NODES);
    if (shmwin_creating || !(given < 0 ? shmwin_settings[SHMWIN_SETTING_SPAN_NODES] : given))
        return false;
    // An info key is the same on all ranks, but their settings may differ.
    enum shmwin_announcement needed = given < 0 ? SHMWIN_ALL_WISH : SHMWIN_ALL_HAVE_IT;
    enum shmwin_announcement heard = shmwin_host_vote(request, needed);
    if (heard >= needed)
        return true;
    if (!atomic_flag_test_and_set(&has_warned))
        shmwin_say(
            "windows that span nodes go to another component, because some of their ranks %s",
            heard == SHMWIN_SOME_LACK_IT ? "have not loaded shmwin " SHMWIN_VERSION
                                         : "lack osc_shmwin_span_nodes=true");
    return false;
}

// The new communicator returns its errors, so that the program's handler is called only once.
static MPI_Comm split(MPI_Comm comm, bool by_node)
{
    MPI_Comm part = MPI_COMM_NULL;
    if ((by_node ? PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part)
                 : PMPI_Comm_split(comm, 0, 0, &part)) != MPI_SUCCESS)
        return MPI_COMM_NULL;
    PMPI_Comm_set_errhandler(part, MPI_ERRORS_RETURN);
    return part;
}

// Opens the local or the inner window, on the memory at `*base`, or on new memory if `base` is
// NULL.
static MPI_Win open_window(const struct shmwin_request *request, enum shmwin_nesting purpose,
                           void *const *base)
{
    MPI_Win win = MPI_WIN_NULL;
    MPI_Aint size = (MPI_Aint)request->size;
    int unit = (int)request->disp_unit;
    MPI_Comm comm = split(request->comm, purpose == SHMWIN_FOR_NODE);
    if (comm == MPI_COMM_NULL)
        return win;
    MPI_Info info = shmwin_host_info_copy(request->info);
    PMPI_Info_set(info, "no_locks", "false"); // MPI_Win_set_info may take that promise back
    shmwin_creating = purpose;
    if (request->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        PMPI_Win_create_dynamic(info, comm, &win);
    else if (base)
        PMPI_Win_create(*base, size, unit, info, comm, &win);
    else
        PMPI_Win_allocate(size, unit, info, comm, request->base, &win);
    shmwin_creating = SHMWIN_FOR_PROGRAM;
    PMPI_Info_free(&info);
    PMPI_Comm_free(&comm);
    return win;
}

static bool holds_for_all(const struct shmwin_request *request, int condition)
{
    return PMPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_INT, MPI_LAND, request->comm) ==
               MPI_SUCCESS &&
           condition;
}

static bool is_unified(MPI_Win win)
{
    int *model, found = false;
    PMPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &found);
    return found && *model == MPI_WIN_UNIFIED;
}

static void discard(struct shmwin_spanning *spanning)
{
    if (spanning)
        free(spanning->neighbours);
    free(spanning);
}

// The inner window is freed first. Freeing the local one may move remapped pages, which must no
// longer be registered with a network card by then.
static int free_window(MPI_Win win)
{
    struct shmwin_spanning *spanning = shmwin_spanning_of(win);
    if (!shmwin_host_is_finalizing()) { // else the host frees both by itself, and may have done so
        MPI_Win local = spanning->local->win;
        SHMWIN_LOCAL(spanning, flush_all)(local);
        int status = PMPI_Win_free(&spanning->inner);
        if (status != MPI_SUCCESS) {
            shmwin_host_keep_usable(win, &spanning->fortran_handle);
            return status;
        }
        PMPI_Win_unlock_all(local);
        PMPI_Win_free(&local);
    }
    shmwin_host_let_free(win, spanning->fortran_handle);
    discard(spanning);
    return MPI_SUCCESS;
}

struct shmwin_hints *shmwin_spanning_hints(MPI_Win win)
{
    return shmwin_host_module_of(win)->SHMWIN_SLOT(free) == free_window
               ? &shmwin_spanning_of(win)->hints
               : NULL;
}

static void find_neighbours(struct shmwin_spanning *spanning, MPI_Win win)
{
    for (int rank = 0; rank < spanning->ranks; rank++)
        spanning->members[rank].near = SHMWIN_FAR;
    for (int near = 0; near < spanning->local->hot.ranks; near++) {
        int *rank = &spanning->neighbours[near].rank;
        PMPI_Group_translate_ranks(shmwin_host_window_group(spanning->local->win), 1, &near,
                                   shmwin_host_window_group(win), rank);
        spanning->members[*rank].near = (uint16_t)near;
    }
}

// Makes the wrapper. Returns NULL if shmwin did not serve `local`, or if memory has run out.
static struct shmwin_spanning *wrap(const struct shmwin_request *request, MPI_Win local)
{
    int ranks;
    PMPI_Comm_size(request->comm, &ranks);
    if (local == MPI_WIN_NULL || shmwin_host_module_of(local)->SHMWIN_SLOT(free) != shmwin_free)
        return NULL;
    struct shmwin_window *window = shmwin_window_of(local);
    struct shmwin_spanning *spanning =
        calloc(1, sizeof *spanning + (size_t)ranks * sizeof *spanning->members);
    if (!spanning || window->hot.ranks >= SHMWIN_FAR ||
        !(spanning->neighbours = calloc((size_t)window->hot.ranks, sizeof *spanning->neighbours))) {
        discard(spanning);
        return NULL;
    }
    spanning->local = window;
    spanning->ranks = ranks;
    spanning->fortran_handle = -1;
    pthread_mutex_init(&spanning->posts_mutex, NULL);
    find_neighbours(spanning, request->win);
    return spanning;
}

static void install(const struct shmwin_request *request, struct shmwin_spanning *spanning)
{
    spanning->local->whole = request->win;
    spanning->hints = spanning->local->hints;
    spanning->hints.of[SHMWIN_HINT_ROUTE] =
        (uint8_t)(spanning->hints.of[SHMWIN_HINT_ROUTE] + SHMWIN_AND_NETWORK);
    spanning->hints.of[SHMWIN_HINT_NO_LOCKS] =
        shmwin_hint_given(request->info, SHMWIN_HINT_NO_LOCKS) > 0;
    spanning->module.SHMWIN_SLOT(free) = free_window;
    shmwin_spanning_set_rma(&spanning->module);
    shmwin_spanning_set_sync(&spanning->module);
    PMPI_Win_set_errhandler(spanning->inner, MPI_ERRORS_RETURN);
    PMPI_Win_lock_all(MPI_MODE_NOCHECK, spanning->local->win);
    shmwin_host_set_module(request->win, &spanning->module);
    *request->model = MPI_WIN_UNIFIED;
    shmwin_hints_publish(&spanning->hints, request->win, request->flavor);
}

static int hand_over(const struct shmwin_request *request)
{
    struct shmwin_rival rival = shmwin_host_find_rival(request);
    if (rival.component)
        return shmwin_hand_over(rival, request);
    shmwin_say("a window spans nodes, and no other osc component takes it; allow rdma, ucx or "
               "pt2pt in the setting \"osc\"");
    return MPI_ERR_WIN;
}

int shmwin_spanning_create(const struct shmwin_request *request)
{
    bool allocates = request->flavor == MPI_WIN_FLAVOR_ALLOCATE;
    MPI_Win local = open_window(request, SHMWIN_FOR_NODE, allocates ? NULL : request->base);
    MPI_Win inner = MPI_WIN_NULL;
    struct shmwin_spanning *spanning = wrap(request, local);
    if (holds_for_all(request, spanning && request->disp_unit == (int)request->disp_unit) &&
        spanning) {
        inner = open_window(request, SHMWIN_FOR_NETWORK, request->base);
        if (holds_for_all(request, inner != MPI_WIN_NULL && is_unified(inner))) {
            spanning->inner = inner;
            install(request, spanning);
            return MPI_SUCCESS;
        }
    }
    if (holds_for_all(request, inner != MPI_WIN_NULL)) // freeing it is collective
        PMPI_Win_free(&inner);
    discard(spanning);
    if (local != MPI_WIN_NULL)
        PMPI_Win_free(&local);
    return hand_over(request);
}
