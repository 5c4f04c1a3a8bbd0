#include "osc_sm/host/host.h"

#include "shmem/sync/wait.h"

#include <ompi/runtime/mpiruntime.h>
#include <string.h>

#if OMPI_MAJOR_VERSION >= 5

#include <ompi/instance/instance.h>
#include <opal/mca/accelerator/accelerator.h>
#include <opal/mca/accelerator/base/base.h>

extern opal_atomic_int32_t ompi_instance_count; // exported, but declared in no header

typedef const char host_text;

bool shmwin_host_progress(void)
{
    return opal_progress() > 0;
}

// MPI_Finalize may have come and gone while a session lives on.
bool shmwin_host_is_finalizing(void)
{
    return ompi_instance_count == 0;
}

bool shmwin_host_info_get(opal_info_t *info, const char *key, char *value)
{
    opal_cstring_t *found;
    int has_key = 0;
    opal_info_get(info, key, &found, &has_key);
    if (has_key) {
        snprintf(value, MPI_MAX_INFO_VAL + 1, "%s", found->string);
        OBJ_RELEASE(found);
    }
    return has_key;
}

static bool can_subscribe(const char *key)
{
    (void)key;
    return true;
}

static const char *what_to_store(const char *in_effect, bool accepted)
{
    (void)accepted;
    return in_effect;
}

bool shmwin_host_has_devices(void)
{
    return strcmp(opal_accelerator_base_selected_component.base_version.mca_component_name,
                  "null") != 0;
}

bool shmwin_host_is_on_device(const void *address)
{
    int device;
    uint64_t flags;
    return address && opal_accelerator.check_addr(address, &device, &flags) > 0;
}

#else

#if OPAL_CUDA_SUPPORT
#include <opal/datatype/opal_datatype_cuda.h>
#endif

typedef char host_text;

// 4.1 does not count events, but a call that moves a message takes longer than an idle one.
bool shmwin_host_progress(void)
{
    enum { BUSY_NS = 5000 };
    if (opal_progress_yield_when_idle) {
        opal_progress();
        return false;
    }
    uint64_t start = shmwin_now_ns();
    opal_progress();
    return shmwin_now_ns() - start > BUSY_NS;
}

bool shmwin_host_is_finalizing(void)
{
    return ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

bool shmwin_host_info_get(opal_info_t *info, const char *key, char *value)
{
    int has_key = 0;
    opal_info_get(info, key, MPI_MAX_INFO_VAL, value, &has_key);
    return has_key;
}

// 4.1 writes into a key that is too long to take its prefix.
static bool can_subscribe(const char *key)
{
    return strlen(key) + strlen(OPAL_INFO_SAVE_PREFIX) < OPAL_MAX_INFO_KEY;
}

// 4.1 reports what was offered, whatever the answer. All that keeps a falsehood out is to drop the
// key.
static const char *what_to_store(const char *in_effect, bool accepted)
{
    return accepted ? in_effect : NULL;
}

bool shmwin_host_has_devices(void)
{
    return OPAL_CUDA_SUPPORT;
}

bool shmwin_host_is_on_device(const void *address)
{
#if OPAL_CUDA_SUPPORT
    return address && opal_cuda_check_bufs((char *)address, NULL);
#else
    (void)address;
    return false;
#endif
}

#endif

static shmwin_hint_answer *_Atomic answer_hint;

static host_text *on_set_info(opal_infosubscriber_t *subscriber, host_text *key, host_text *offered)
{
    bool accepted = false;
    const char *in_effect = answer_hint((ompi_win_t *)subscriber, key, offered, &accepted);
    return (host_text *)what_to_store(in_effect, accepted);
}

void shmwin_host_publish_hint(ompi_win_t *win, const char *key, const char *value,
                              shmwin_hint_answer *answer)
{
    atomic_store_explicit(&answer_hint, answer, memory_order_relaxed);
    // Stored first, since subscribing offers the callback whatever the user's info had.
    if (opal_info_set(win->super.s_info, key, value) == OPAL_SUCCESS && can_subscribe(key))
        opal_infosubscribe_subscribe(&win->super, (host_text *)key, (host_text *)value,
                                     on_set_info);
}
