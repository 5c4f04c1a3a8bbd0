#include "osc_sm/tools/command/diagnosis.h"

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/tools/command/row.h"

#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HIGHEST_STOCK_PRIORITY = 101,
    TEXT_BYTES = 4096,
};

void shmwin_print_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    shmwin_row("MPI library", "%.*s", (int)strcspn(version, ",\n"), version);
}

// Fails if Open MPI has no such setting, or it has more than `most` elements.
static bool read_setting(const char *name, void *value, int most)
{
    MPI_T_cvar_handle handle;
    int index, count;
    if (MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return false;
    bool read = count <= most && MPI_T_cvar_read(handle, value) == MPI_SUCCESS;
    MPI_T_cvar_handle_free(&handle);
    return read;
}

// A selection lists the components to use, or after a "^" those not to use.
static bool leaves_us_out(const char *selection)
{
    return *selection && (*selection == '^') == (strstr(selection, "shmwin") != NULL);
}

// The plug-in ignores a priority that is no number.
static bool is_outranked(const char *priority)
{
    char *end;
    unsigned long number = strtoul(priority, &end, 10);
    return end != priority && !end[strspn(end, " ")] && number <= HIGHEST_STOCK_PRIORITY;
}

static void diagnose_settings(void)
{
    char selection[TEXT_BYTES] = "", priority[TEXT_BYTES] = "";
    if (read_setting("osc", selection, sizeof selection) && leaves_us_out(selection)) {
        SHMWIN_PROBLEM("the setting \"osc = %s\" leaves shmwin out", selection);
        SHMWIN_REMEDY("change it in --mca osc, OMPI_MCA_osc or the mca-params.conf that has it");
    } else if (!read_setting("osc_shmwin_priority", priority, sizeof priority)) {
        SHMWIN_PROBLEM("Open MPI could not load mca_osc_shmwin.so, or it stepped aside");
        SHMWIN_REMEDY("if it said that it steps aside, build it for this Open MPI; if not,");
        shmwin_row("", "see what \"ldd -r\" says of that file, and install shmwin again");
    } else if (is_outranked(priority)) {
        SHMWIN_PROBLEM("osc_shmwin_priority is %s, and Open MPI's own go up to %d", priority,
                       HIGHEST_STOCK_PRIORITY);
        SHMWIN_REMEDY("raise it, or leave it unset");
    } else {
        SHMWIN_PROBLEM("shmwin is loaded, but failed, stepped aside or was outranked");
        SHMWIN_REMEDY("\"shmwin info --mca osc shmwin\" leaves no other choice, and shows why");
    }
}

static bool library_is_of(const char *series)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING], start[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    snprintf(start, sizeof start, "Open MPI v%s.", series);
    return strncmp(version, start, strlen(start)) == 0;
}

void shmwin_print_diagnosis(const char *series)
{
    int threads;
    if (!library_is_of(series)) {
        SHMWIN_PROBLEM("shmwin was built for another series of Open MPI");
        SHMWIN_REMEDY("build it again with this Open MPI's bin directory first on PATH");
    } else if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threads) == MPI_SUCCESS) {
        diagnose_settings();
        MPI_T_finalize();
    }
}

bool shmwin_print_spanning(bool declined)
{
    char value[TEXT_BYTES] = "";
    int threads;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &threads);
    bool is_loaded = read_setting("osc_shmwin_span_nodes", value, sizeof value);
    MPI_T_finalize();
    bool spans = shmwin_value_parse(&shmwin_truth_syntax, value) > 0;
    if (is_loaded)
        shmwin_row("windows across nodes", spans ? "served within each node"
                                                 : "declined, unless osc_shmwin_span_nodes=true");
    if (is_loaded && declined && !spans) {
        SHMWIN_PROBLEM("the two ranks are on different nodes");
        SHMWIN_REMEDY("give --mca osc_shmwin_span_nodes true, or try two ranks of one node");
    }
    return is_loaded && declined && !spans;
}

void shmwin_print_window_cost(double seconds)
{
    static const double slow = 500e-6; // far more than it takes without osc/ucx
    int threads, priority;
    shmwin_row("creating a window", "%.2f ms", seconds * 1e3);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &threads);
    bool has_ucx = read_setting("osc_ucx_priority", &priority, 1);
    MPI_T_finalize();
    if (!has_ucx || seconds < slow)
        return;
    SHMWIN_PROBLEM("osc/ucx starts UCX anew for every window, although it does not serve it");
    SHMWIN_REMEDY("put \"osc = ^ucx\" into ~/.openmpi/mca-params.conf, unless other nodes have");
    shmwin_row("", "RDMA cards; \"shmwin run\" does the like for a job on this node alone");
}

// Yama is the security module of Linux that limits who may trace a process. 0 is no limit.
static int yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "r");
    if (!file)
        return 0;
    int digit = fgetc(file);
    fclose(file);
    return digit - '0';
}

void shmwin_print_process_vm_denial(int error)
{
    int scope = error == EPERM ? yama_scope() : 0;
    shmwin_row("process_vm_*", "denied: %s",
               error ? strerror(error) : "the ranks do not share process ids");
    SHMWIN_PROBLEM("access to private memory waits until its owner calls MPI");
    if (scope == 1) {
        SHMWIN_PROBLEM("kernel.yama.ptrace_scope is 1, which admits only declared tracers, and");
        shmwin_row("", "Open MPI declares them only if its own transport uses CMA");
        SHMWIN_REMEDY("give --mca pml ob1 --mca btl_vader_single_copy_mechanism cma (from 5.0 on,");
        shmwin_row("", "--mca smsc cma), or have the administrator set the scope to 0");
    } else if (scope > 1) {
        SHMWIN_PROBLEM("kernel.yama.ptrace_scope is %d, which admits no rank as a tracer", scope);
        SHMWIN_REMEDY("have the administrator set it to 0 or 1");
    } else {
        SHMWIN_REMEDY("keep the ranks in one container, and give that --cap-add SYS_PTRACE");
    }
    SHMWIN_REMEDY("or take window memory from MPI_Win_allocate, which needs no such access");
}
