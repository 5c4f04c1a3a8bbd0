// The usual creation is two collectives: one shares the offers, one agrees on the outcome.
#include "osc_sm/setup/create.h"

#include "osc_sm/config/message.h"
#include "osc_sm/mpool/foreign.h"
#include "osc_sm/setup/allocate.h"
#include "osc_sm/setup/descriptors.h"
#include "osc_sm/setup/expose.h"
#include "osc_sm/setup/hand_over.h"
#include "osc_sm/setup/spare.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct creation {
    const struct shmwin_order *order;
    struct shmwin_window *window;
    int fd; // of the window's file
    struct shmwin_agreement agreement;
};

static bool allocates(const struct shmwin_order *order)
{
    return order->flavor == MPI_WIN_FLAVOR_SHARED || order->flavor == MPI_WIN_FLAVOR_ALLOCATE;
}

static void prepare(struct creation *creation, struct shmwin_offer *offer)
{
    const struct shmwin_order *order = creation->order;
    struct shmwin_agreement *agreement = &creation->agreement;
    offer->bytes = order->size;
    offer->disp_unit = order->disp_unit;
    offer->locality = shmwin_locality();
    offer->binding = shmwin_binding();
    offer->hints = shmwin_hints_read(order->info, order->flavor);
    offer->base = order->flavor == MPI_WIN_FLAVOR_CREATE ? (uintptr_t)*order->base : 0;
    offer->has_devices = shmwin_host_has_devices();
    offer->is_on_device =
        offer->has_devices && offer->bytes && shmwin_host_is_on_device((void *)offer->base);

    if (order->disp_unit <= 0)
        shmwin_agreement_object(agreement, SHMWIN_BAD_DISP_UNIT, "disp_unit must be positive");
    if (offer->is_on_device)
        shmwin_agreement_object(agreement, SHMWIN_NOT_FOR_US,
                                "the memory is on a GPU, and no other osc component takes it");
    creation->window = shmwin_window_new(order->win, offer->hints);
    if (shmwin_agreement_note(agreement, creation->window ? 0 : -ENOMEM) && !allocates(order))
        shmwin_agreement_note(agreement, shmwin_expose(creation->window, offer));
    if (agreement->rank == 0 && agreement->verdict == SHMWIN_READY) {
        creation->fd = shmwin_file_create(0, &offer->file);
        shmwin_agreement_note(agreement, creation->fd < 0 ? creation->fd : 0);
    }
    offer->is_ready = agreement->verdict == SHMWIN_READY;
    if (offer->is_ready &&
        (creation->window->segment = shmwin_spare_take(creation->window, offer->bytes)))
        offer->spare = creation->window->segment->id;
}

// A rank that offers a spare has left its old window, so all may now write to it.
static void settle_spare(struct shmwin_window *window, const struct shmwin_agreement *agreement)
{
    for (int rank = 0; window->segment && rank < agreement->ranks; rank++) {
        if (agreement->offers[rank].spare != window->segment->id) {
            shmwin_segment_release(window->segment);
            window->segment = NULL;
        }
    }
    if (window->segment)
        shmwin_spare_clear(window);
}

// Whether more ranks may run on this one's CPUs than it has.
static bool is_crowded(const struct shmwin_agreement *agreement)
{
    struct shmwin_binding own = agreement->offers[agreement->rank].binding;
    int rivals = 0;
    for (int rank = 0; rank < agreement->ranks; rank++)
        rivals += shmwin_bindings_meet(own, agreement->offers[rank].binding);
    return rivals > own.count;
}

// Whether every rank is ready. If so, the window has taken in their offers.
static bool share_offers(struct creation *creation)
{
    struct shmwin_agreement *agreement = &creation->agreement;
    struct shmwin_offer own;
    memset(&own, 0, sizeof own); // its padding is sent too
    prepare(creation, &own);
    shmwin_agreement_share(agreement, &own);
    for (int rank = 0; rank < agreement->ranks; rank++)
        if (agreement->failure || !agreement->offers[rank].is_ready)
            return false;
    for (int rank = 0; rank < agreement->ranks; rank++) {
        const struct shmwin_offer *offer = &agreement->offers[rank];
        agreement->localities[rank] = offer->locality;
        creation->window->peers[rank].bytes = offer->bytes;
        creation->window->peers[rank].disp_unit = offer->disp_unit;
        shmwin_hints_reconcile(&creation->window->hints, &offer->hints, rank);
    }
    settle_spare(creation->window, agreement);
    if (shmwin_host_is_oversubscribed() || is_crowded(agreement))
        shmwin_wait_expect_crowd();
    if (allocates(creation->order))
        shmwin_survey_budgets(agreement);
    return !agreement->failure;
}

static void set_up(struct creation *creation)
{
    struct shmwin_agreement *agreement = &creation->agreement;
    shmwin_agreement_note(agreement,
                          allocates(creation->order)
                              ? shmwin_allocate(creation->window, agreement, creation->fd)
                              : shmwin_meet_peers(creation->window, agreement, creation->fd));
}

// Collective, and ends in agreement.
static void set_up_everywhere(struct creation *creation)
{
    struct shmwin_agreement *agreement = &creation->agreement;
    bool lacks =
        !shmwin_share_files_by_proc(agreement, creation->window->segment ? NULL : &creation->fd);
    if (lacks)
        shmwin_agreement_object(agreement, SHMWIN_NEEDS_FD_PASSING, NULL);
    else
        set_up(creation);
    if (shmwin_agreement_agree(agreement) != SHMWIN_NEEDS_FD_PASSING)
        return;
    shmwin_share_files_by_fd_passing(agreement, lacks, &creation->fd);
    if (lacks && agreement->verdict == SHMWIN_READY)
        set_up(creation);
    shmwin_agreement_agree(agreement);
}

// Later attachments could be GPU memory, which only another component can serve.
static bool may_meet_devices(const struct creation *creation)
{
    bool any = false;
    for (int rank = 0; rank < creation->agreement.ranks; rank++)
        any |= creation->agreement.offers[rank].has_devices;
    return any && creation->order->flavor == MPI_WIN_FLAVOR_DYNAMIC;
}

// Returns the component that the window is better off with, if there is one.
static const ompi_osc_base_component_t *assemble(struct creation *creation)
{
    struct shmwin_agreement *agreement = &creation->agreement;
    const ompi_osc_base_component_t *other = NULL;
    bool ready = share_offers(creation);
    if (ready && may_meet_devices(creation) &&
        (other = shmwin_find_other_component(creation->order, agreement)))
        return other;
    if (ready)
        set_up_everywhere(creation);
    else
        shmwin_agreement_agree(agreement);
    if (agreement->verdict == SHMWIN_NOT_FOR_US)
        other = shmwin_find_other_component(creation->order, agreement);
    return other;
}

static const char *call_of(const struct shmwin_order *order)
{
    static const char *const calls[] = {[MPI_WIN_FLAVOR_CREATE] = "MPI_Win_create",
                                        [MPI_WIN_FLAVOR_ALLOCATE] = "MPI_Win_allocate",
                                        [MPI_WIN_FLAVOR_DYNAMIC] = "MPI_Win_create_dynamic",
                                        [MPI_WIN_FLAVOR_SHARED] = "MPI_Win_allocate_shared"};
    return calls[order->flavor];
}

static int refuse(const struct shmwin_order *order, int error_class, const char *reason)
{
    if (reason)
        shmwin_say("%s of %zu bytes, rank %d: %s", call_of(order), order->size,
                   ompi_comm_rank(order->comm), reason);
    return error_class;
}

static int class_of(enum shmwin_verdict verdict)
{
    if (verdict == SHMWIN_BAD_DISP_UNIT)
        return MPI_ERR_DISP;
    return verdict == SHMWIN_NOT_FOR_US ? MPI_ERR_RMA_SHARED : MPI_ERR_NO_MEM;
}

static void deliver(const struct shmwin_order *order, struct shmwin_window *window)
{
    window->plain_ranks = opal_using_threads() || window->has_queues ? 0 : (unsigned)window->ranks;
    order->win->w_osc_module = &window->module;
    *order->model = MPI_WIN_UNIFIED;
    if (allocates(order))
        shmwin_tell_base(&window->peers[window->rank], order->base);
    shmwin_hints_publish(order->win);
}

int shmwin_create(const struct shmwin_order *order)
{
    if (shmwin_host_spans_nodes(order->win->w_group))
        return refuse(order, MPI_ERR_RMA_SHARED,
                      ompi_comm_rank(order->comm) ? NULL
                                                  : "the ranks are on several nodes; split the "
                                                    "communicator with MPI_COMM_TYPE_SHARED");
    struct creation creation;
    creation.order = order;
    creation.window = NULL;
    creation.fd = -1;
    const ompi_osc_base_component_t *other =
        shmwin_agreement_open(&creation.agreement, order->comm) ? assemble(&creation) : NULL;
    shmwin_agreement_close(&creation.agreement);
    if (creation.fd >= 0)
        close(creation.fd);
    if (!other && creation.agreement.verdict == SHMWIN_READY) {
        deliver(order, creation.window);
        return MPI_SUCCESS;
    }
    shmwin_window_delete(creation.window);
    if (creation.agreement.failure)
        return creation.agreement.failure;
    if (other) {
        shmwin_foreign_note(order->win, order->flavor, order->base, order->size);
        return other->osc_select(order->win, order->base, order->size, order->disp_unit,
                                 order->comm, order->info, order->flavor, order->model);
    }
    return refuse(order, class_of(creation.agreement.verdict), creation.agreement.reason);
}
