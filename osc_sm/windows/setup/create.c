// The usual creation is two collectives: one shares what each rank brings, one agrees on the
// outcome. A large window needs a third between them, to share how much memory the ranks have.
#include "osc_sm/windows/setup/create.h"

#include "osc_sm/collectives/serve.h"
#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/host/coll.h"
#include "osc_sm/runtime/host/intake.h"
#include "osc_sm/windows/layers/stack.h"
#include "osc_sm/windows/route/device_memory.h"
#include "osc_sm/windows/route/large.h"
#include "osc_sm/windows/route/route.h"
#include "osc_sm/windows/setup/allocate.h"
#include "osc_sm/windows/setup/descriptors.h"
#include "osc_sm/windows/setup/expose.h"
#include "osc_sm/windows/setup/free.h"
#include "osc_sm/windows/setup/hand_over.h"
#include "osc_sm/windows/setup/module.h"
#include "osc_sm/windows/setup/spare.h"
#include "osc_sm/windows/sync/progress.h"
#include "osc_sm/windows/sync/waits.h"
#include "osc_sm/windows/window/query.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct creation {
    const struct shmwin_request *request;
    struct shmwin_window *window;
    int fd; // of the window's file
    struct shmwin_roster roster;
};

static void create_file(struct creation *creation, struct shmwin_member *own, bool wants_huge_pages)
{
    if (creation->fd >= 0)
        close(creation->fd);
    creation->fd = wants_huge_pages ? shmwin_huge_file_create(&own->file, &own->huge_offer)
                                    : shmwin_file_create(0, &own->file);
    own->is_ready =
        shmwin_agreement_note(&creation->roster.agreement, creation->fd < 0 ? creation->fd : 0);
}

static bool needs_file(const struct shmwin_window *window)
{
    return !window->segment && !shmwin_is_private(window);
}

// The communicators of the windows inside one that spans nodes are not the program's.
static enum shmwin_collectives wish_for_collectives(const struct shmwin_request *request)
{
    if (shmwin_creating)
        return SHMWIN_COLLECTIVES_NONE;
    return shmwin_collectives_wish(request->comm,
                                   shmwin_hint_given(request->info, SHMWIN_HINT_COLLECTIVES));
}

static void serve_collectives(struct creation *creation)
{
    uint8_t *mode = &creation->window->hints.of[SHMWIN_HINT_COLLECTIVES];
    if (!shmwin_creating)
        *mode = (uint8_t)shmwin_collectives_serve(creation->request->comm, *mode,
                                                  creation->roster.localities);
}

static void prepare(struct creation *creation, struct shmwin_member *member)
{
    const struct shmwin_request *request = creation->request;
    struct shmwin_roster *roster = &creation->roster;
    member->bytes = request->size;
    member->disp_unit = request->disp_unit;
    member->locality = shmwin_locality();
    member->binding = shmwin_binding();
    member->base = request->flavor == MPI_WIN_FLAVOR_CREATE ? (uintptr_t)*request->base : 0;

    if (request->disp_unit <= 0)
        shmwin_agreement_object(&roster->agreement, SHMWIN_BAD_ARGUMENT,
                                "disp_unit must be positive");
    struct shmwin_window *window = creation->window =
        shmwin_window_new(request, roster->rank, roster->ranks);
    if (shmwin_agreement_note(&roster->agreement, window ? 0 : -ENOMEM) && window) {
        window->module = shmwin_plain_module;
        window->hints.of[SHMWIN_HINT_COLLECTIVES] = (uint8_t)wish_for_collectives(request);
        member->hints = window->hints;
        member->is_on_device =
            shmwin_admit_device_memory(window, (void *)member->base, member->bytes);
        if (!shmwin_flavor_allocates(request->flavor))
            shmwin_agreement_note(&roster->agreement, shmwin_expose(window, member));
    }
    if (roster->agreement.verdict == SHMWIN_READY && window && !shmwin_is_private(window)) {
        member->spare = shmwin_spare_take(window, member->bytes);
        // If the file may turn out to be needless or of the wrong kind, it can wait.
        bool may_be_large =
            shmwin_flavor_allocates(request->flavor) && member->bytes >= SHMWIN_BUDGET_THRESHOLD;
        if (roster->rank == 0 && !member->spare && !may_be_large)
            create_file(creation, member, false);
    }
    member->is_ready = roster->agreement.verdict == SHMWIN_READY;
}

// Keeps the spare segment only if all ranks offer the same one and the new window fits it. Each of
// them has then left the old window, so it is safe to clear.
static void settle_spare(struct shmwin_window *window, struct shmwin_roster *roster)
{
    if (!window->segment)
        return;
    bool serves = !window->layer_memory_bytes;
    for (int rank = 0; rank < roster->ranks; rank++)
        serves &= roster->members[rank].spare == window->segment->id;
    struct shmwin_stretch needed = shmwin_flavor_allocates(window->flavor)
                                       ? shmwin_file_needed(window, roster)
                                       : (struct shmwin_stretch){.end = window->segment->bytes};
    if (serves && shmwin_spare_reuse(window, needed))
        return;
    shmwin_segment_release(window->segment);
    window->segment = NULL;
}

// Whether more ranks share this rank's CPUs than there are of those CPUs.
static bool is_crowded(const struct shmwin_roster *roster)
{
    struct shmwin_binding own = roster->members[roster->rank].binding;
    int rivals = 0;
    for (int rank = 0; rank < roster->ranks; rank++)
        rivals += shmwin_bindings_meet(own, roster->members[rank].binding);
    return rivals > own.count;
}

// The second round, if the window is large or rank 0 has yet to make its file. Returns whether all
// is well.
static bool share_memory(struct creation *creation)
{
    struct shmwin_roster *roster = &creation->roster;
    struct shmwin_window *window = creation->window;
    bool lacks_file = needs_file(window) && !roster->members[0].file.id;
    bool is_large =
        !window->segment && shmwin_flavor_allocates(window->flavor) && shmwin_is_large(roster);
    if (!lacks_file && !is_large)
        return true;
    struct shmwin_member own;
    memcpy(&own, &roster->members[roster->rank], sizeof own);
    bool wants_huge_pages = is_large && shmwin_offer_memory(window, roster, &own);
    if (roster->rank == 0 && needs_file(window) && (lacks_file || wants_huge_pages))
        create_file(creation, &own, wants_huge_pages);
    shmwin_roster_share(roster, &own);
    return !roster->agreement.failure && roster->members[0].is_ready;
}

// Whether every rank is ready. If so, the window has taken in what they bring.
static bool share_members(struct creation *creation)
{
    struct shmwin_roster *roster = &creation->roster;
    struct shmwin_member own;
    memset(&own, 0, sizeof own); // its padding is sent too
    prepare(creation, &own);
    shmwin_roster_share(roster, &own);
    for (int rank = 0; rank < roster->ranks; rank++)
        if (roster->agreement.failure || !roster->members[rank].is_ready)
            return false;
    for (int rank = 0; rank < roster->ranks; rank++) {
        const struct shmwin_member *member = &roster->members[rank];
        roster->localities[rank] = member->locality;
        creation->window->parts[rank].bytes = member->bytes;
        creation->window->targets[rank].disp_unit = member->disp_unit;
        shmwin_hints_reconcile(&creation->window->hints, &member->hints, rank);
    }
    creation->window->layer_memory_bytes = shmwin_layers_shared_bytes(creation->window);
    settle_spare(creation->window, roster);
    if (shmwin_host_is_oversubscribed() || is_crowded(roster))
        shmwin_wait_expect_crowd();
    return share_memory(creation);
}

static void set_up(struct creation *creation)
{
    struct shmwin_roster *roster = &creation->roster;
    shmwin_agreement_note(&roster->agreement,
                          shmwin_flavor_allocates(creation->request->flavor)
                              ? shmwin_allocate(creation->window, roster, creation->fd)
                              : shmwin_meet_peers(creation->window, roster, creation->fd));
    if (roster->agreement.verdict == SHMWIN_READY)
        shmwin_agreement_note(&roster->agreement, shmwin_layers_create(creation->window));
}

// Collective, and ends in agreement.
static void set_up_everywhere(struct creation *creation)
{
    struct shmwin_roster *roster = &creation->roster;
    int *fd = needs_file(creation->window) ? &creation->fd : NULL;
    bool lacks = !shmwin_share_files_by_proc(roster, fd);
    if (lacks)
        shmwin_agreement_object(&roster->agreement, SHMWIN_NEEDS_FD_PASSING, NULL);
    else
        set_up(creation);
    if (shmwin_agreement_agree(&roster->agreement) != SHMWIN_NEEDS_FD_PASSING)
        return;
    shmwin_share_files_by_fd_passing(roster, lacks, fd);
    if (lacks && roster->agreement.verdict == SHMWIN_READY)
        set_up(creation);
    shmwin_agreement_agree(&roster->agreement);
}

// Whether any rank's memory is on a GPU. Another component may be able to reach it without its
// owner's help.
static bool has_device_memory(const struct shmwin_roster *roster)
{
    bool any = false;
    for (int rank = 0; rank < roster->ranks; rank++)
        any |= roster->members[rank].is_on_device;
    return any;
}

// Returns the component that the window is better off with, if there is one.
static struct shmwin_rival build(struct creation *creation)
{
    struct shmwin_roster *roster = &creation->roster;
    struct shmwin_rival rival = {0};
    bool ready = share_members(creation);
    if (ready && has_device_memory(roster))
        rival = shmwin_agree_on_rival(creation->request, &roster->agreement);
    if (rival.component)
        return rival;
    if (ready)
        set_up_everywhere(creation);
    else
        shmwin_agreement_agree(&roster->agreement);
    if (roster->agreement.verdict == SHMWIN_READY) {
        serve_collectives(creation);
        shmwin_host_expect_messages(shmwin_host_comm_group(creation->request->comm));
    }
    return roster->agreement.verdict == SHMWIN_NOT_FOR_US
               ? shmwin_agree_on_rival(creation->request, &roster->agreement)
               : rival;
}

static int rank_in(MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

static int refuse(const struct shmwin_request *request, int error_class, const char *reason)
{
    if (reason)
        shmwin_say("%s of %zu bytes, rank %d: %s", shmwin_flavor_call(request->flavor),
                   request->size, rank_in(request->comm), reason);
    return error_class;
}

static int class_of(enum shmwin_verdict verdict)
{
    if (verdict == SHMWIN_BAD_ARGUMENT)
        return MPI_ERR_DISP;
    return verdict == SHMWIN_NOT_FOR_US ? MPI_ERR_RMA_SHARED : MPI_ERR_NO_MEM;
}

static void install(const struct shmwin_request *request, struct shmwin_window *window)
{
    struct shmwin_hot *hot = &window->hot;
    hot->direct_ranks = window->route->complete ? 0 : (unsigned)hot->ranks;
    hot->plain_ranks = *shmwin_host_threads_flag() ? 0 : hot->direct_ranks;
    shmwin_host_set_module(request->win, &window->module);
    *request->model = MPI_WIN_UNIFIED;
    if (shmwin_flavor_allocates(request->flavor))
        shmwin_window_tell_base(window, window->rank, request->base);
    shmwin_hints_publish(&window->hints, request->win, request->flavor);
    shmwin_waits_explain(window);
    if (shmwin_large_admit(window))
        shmwin_progress_start_helping(&window->board);
}

int shmwin_create(const struct shmwin_request *request)
{
    if (shmwin_host_spans_nodes(request->win))
        return refuse(request, MPI_ERR_RMA_SHARED,
                      rank_in(request->comm) ? NULL
                                             : "the ranks are on several nodes; split the "
                                               "communicator with MPI_COMM_TYPE_SHARED");
    struct creation creation;
    creation.request = request;
    creation.window = NULL;
    creation.fd = -1;
    struct shmwin_rival rival = {0};
    if (shmwin_roster_open(&creation.roster, request->comm))
        rival = build(&creation);
    shmwin_roster_close(&creation.roster);
    if (creation.fd >= 0)
        close(creation.fd);
    if (!rival.component && creation.roster.agreement.verdict == SHMWIN_READY) {
        install(request, creation.window);
        return MPI_SUCCESS;
    }
    if (creation.window)
        shmwin_discard(creation.window);
    if (creation.roster.agreement.failure)
        return creation.roster.agreement.failure;
    if (rival.component)
        return shmwin_hand_over(rival, request);
    return refuse(request, class_of(creation.roster.agreement.verdict),
                  creation.roster.agreement.reason);
}
