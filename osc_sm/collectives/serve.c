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

enum shmwin_collectives shmwin_collectives_serve(MPI_Comm comm, enum shmwin_collectives mode,
                                                 const struct shmwin_locality *localities)
{
    struct shmwin_coll_module *module = shmwin_host_coll_module(comm);
    if (!module)
        return SHMWIN_COLLECTIVES_NONE;
    struct shmwin_communicator *communicator = module->state == &unserved ? NULL : module->state;
    if (!communicator && mode != SHMWIN_COLLECTIVES_NONE) {
        struct shmwin_agreement agreement = shmwin_agreement_begin(comm);
        communicator = shmwin_communicator_new(&agreement, localities);
    }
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
