#include "osc_sm/host/host.h"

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

static const char *what_to_store(const char *in_effect, bool accepted)
{
    (void)accepted;
    return in_effect;
}

bool shmwin_host_spans_nodes(ompi_group_t *group)
{
    return ompi_group_have_remote_peers(group);
}

bool shmwin_host_is_survivable(int status)
{
    return status == MPI_ERR_REVOKED || status == MPI_ERR_PROC_FAILED ||
           status == MPI_ERR_PROC_FAILED_PENDING;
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

bool shmwin_host_progress(void)
{
    opal_progress();
    return false;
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

// 4.1 reports what was offered, whatever the answer. All that keeps a falsehood out is to drop the
// key.
static const char *what_to_store(const char *in_effect, bool accepted)
{
    return accepted ? in_effect : NULL;
}

// 4.1 learns which processes are local only of the first job that a spawn adds.
bool shmwin_host_spans_nodes(ompi_group_t *group)
{
    if (!ompi_group_have_remote_peers(group))
        return false;
    opal_proc_t *self = opal_proc_local_get();
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        opal_proc_t *peer = &ompi_group_peer_lookup(group, rank)->super;
        if (!OPAL_PROC_ON_LOCAL_NODE(peer->proc_flags) &&
            (peer->proc_name.jobid == self->proc_name.jobid ||
             strcmp(opal_get_proc_hostname(peer), opal_get_proc_hostname(self)) != 0))
            return true;
    }
    return false;
}

bool shmwin_host_is_survivable(int status)
{
    (void)status;
    return false;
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

bool shmwin_host_errors_are_fatal(const ompi_win_t *win)
{
    return win->error_handler == MPI_ERRORS_ARE_FATAL;
}

bool shmwin_host_is_single_threaded(void)
{
    return ompi_mpi_thread_provided == MPI_THREAD_SINGLE && !opal_using_threads();
}

bool shmwin_host_is_oversubscribed(void)
{
    return opal_progress_yield_when_idle;
}

static shmwin_hint_answer *answer_hint;

// Subscribing to a window's keys one by one would double the cost of creating it. So we subscribe
// once, on an object of our own, and all keys of all windows share that list of callbacks.
static opal_infosubscriber_t prototype;
static opal_list_t *callbacks;

static host_text *on_set_info(opal_infosubscriber_t *subscriber, host_text *key, host_text *offered)
{
    if (subscriber == &prototype)
        return offered;
    bool accepted = false;
    const char *in_effect = answer_hint((ompi_win_t *)subscriber, key, offered, &accepted);
    return (host_text *)what_to_store(in_effect, accepted);
}

void shmwin_host_start_answering(shmwin_hint_answer *answer)
{
    static char key[] = "shmwin";
    answer_hint = answer;
    OBJ_CONSTRUCT(&prototype, opal_infosubscriber_t);
    prototype.s_info = NULL; // subscribing makes one
    opal_infosubscribe_subscribe(&prototype, key, key, on_set_info);
    opal_hash_table_get_value_ptr(&prototype.s_subscriber_table, key, strlen(key),
                                  (void **)&callbacks);
    OBJ_RELEASE(prototype.s_info);
    prototype.s_info = NULL; // only some versions' destructors release it
}

void shmwin_host_stop_answering(void)
{
    OBJ_DESTRUCT(&prototype);
    callbacks = NULL;
}

void shmwin_host_publish_hint(ompi_win_t *win, const char *key, const char *value)
{
    if (callbacks && opal_info_set(win->super.s_info, key, value) == OPAL_SUCCESS &&
        opal_hash_table_set_value_ptr(&win->super.s_subscriber_table, key, strlen(key),
                                      callbacks) == OPAL_SUCCESS)
        OBJ_RETAIN(callbacks); // the window releases it once for each key
}
