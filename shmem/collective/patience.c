#include "shmem/collective/patience.h"

enum { REST_PER_WAIT = 16 };

bool shmwin_patience_is_spent(const struct shmwin_patience *patience)
{
    return shmwin_now_ns() < patience->returns_at;
}

bool shmwin_wait_patiently(struct shmwin_patient_waiter *patient, struct shmwin_bell *bell)
{
    struct shmwin_patience *patience = patient->patience;
    uint64_t now = shmwin_now_ns();
    uint64_t longest = patience->ns * (1 + patient->bytes / SHMWIN_BYTES_PER_PATIENCE);
    if (!patient->began)
        patient->began = now;
    if (now < patience->returns_at)
        return false;
    if (now - patient->began >= longest) {
        patience->returns_at = now + REST_PER_WAIT * longest;
        return false;
    }
    shmwin_wait(&patient->waiter, bell);
    return !patient->waiter.is_abandoned;
}
