#include "osc_sm/tools/command/diagnosis.h"

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/tools/command/row.h"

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
