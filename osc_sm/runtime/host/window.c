#include "osc_sm/runtime/host/window.h"

#include <ompi/group/group.h>
#include <string.h>

const char *shmwin_host_window_name(MPI_Win win)
{
    const char *name = win->w_name;
    return name && *name ? name : SHMWIN_UNNAMED;
}

MPI_Group shmwin_host_window_group(MPI_Win win)
{
    return win->w_group;
}

#if OMPI_MAJOR_VERSION >= 5

bool shmwin_host_spans_nodes(MPI_Win win)
{
    return ompi_group_have_remote_peers(win->w_group);
}

#else

#pragma weak opal_get_proc_hostname

// After MPI_Comm_spawn, 4.1 marks processes as local only in the first job that is added. So for
// processes of other jobs, the names of the nodes are compared.
bool shmwin_host_spans_nodes(MPI_Win win)
{
    ompi_group_t *group = win->w_group;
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

#endif

void shmwin_host_keep_usable(MPI_Win win, int *handle)
{
    OBJ_RETAIN(win->super.s_info);
    if (win->w_f_to_c_index != -1)
        *handle = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
}

void shmwin_host_let_free(MPI_Win win, int handle)
{
    if (handle != -1)
        win->w_f_to_c_index = handle;
    win->w_osc_module = NULL;
}
