#include "osc_sm/collectives/serve.h"

#include "osc_sm/collectives/calls.h"
#include "osc_sm/collectives/communicator.h"
#include "osc_sm/collectives/counts.h"
#include "osc_sm/runtime/config/settings.h"

// The state of a communicator that has had a window, and whose collectives stay with Open MPI.
static struct shmwin_communicator unserved = {.mode = SHMWIN_COLLECTIVES_NONE};

void shmwin_collectives_start(void)
{
    shmwin_host_offer_coll(shmwin_settings[SHMWIN_SETTING_COLLECTIVES] != SHMWIN_COLLECTIVES_NONE);
}

void shmwin_collectives_stop(void)
{
    shmwin_host_offer_coll(false);
    shmwin_collectives_report();
}

enum shmwin_collectives shmwin_collectives_wish(MPI_Comm comm, long given)
{
    const struct shmwin_coll_module *module = shmwin_host_coll_module(comm);
    if (!module)
        return SHMWIN_COLLECTIVES_NONE;
    const struct shmwin_communicator *communicator = module->state;
    if (given < 0)
        given = communicator ? communicator->mode : shmwin_settings[SHMWIN_SETTING_COLLECTIVES];
    return (enum shmwin_collectives)given;
}

static void free_state(void *state)
{
    if (state != &unserved)
        shmwin_communicator_delete(state);
}

// A call that some ranks have made before the window, and others make after it, can end only in
// Open MPI. The communicator then stays there, and this returns NULL.
static struct shmwin_communicator *take_over(const struct shmwin_coll_module *module,
                                             const struct shmwin_locality *localities)
{
    struct shmwin_agreement agreement = shmwin_agreement_begin(module->comm);
    uint64_t tally = module->tally, first_ranks_tally = tally;
    shmwin_agreement_announce(&agreement, &first_ranks_tally, sizeof first_ranks_tally);
    if (tally != first_ranks_tally)
        shmwin_agreement_object(&agreement, SHMWIN_NOT_FOR_US, NULL);
    return shmwin_communicator_new(&agreement, localities);
}

enum shmwin_collectives shmwin_collectives_serve(MPI_Comm comm, enum shmwin_collectives mode,
                                                 const struct shmwin_locality *localities)
{
    struct shmwin_coll_module *module = shmwin_host_coll_module(comm);
    if (!module)
        return SHMWIN_COLLECTIVES_NONE;
    struct shmwin_communicator *communicator = module->state == &unserved ? NULL : module->state;
    if (!communicator && mode != SHMWIN_COLLECTIVES_NONE)
        communicator = take_over(module, localities);
    if (communicator)
        communicator->mode = mode;
    else
        communicator = &unserved;
    if (!module->state)
        shmwin_collectives_count_communicator(communicator->mode != SHMWIN_COLLECTIVES_NONE);
    module->state = communicator;
    module->free_state = free_state;
    module->calls = communicator->mode == SHMWIN_COLLECTIVES_NONE ? &shmwin_coll_forwarding
                                                                  : &shmwin_coll_serving;
    return communicator->mode;
}
