// The osc component as the host sees it, and the other components.
#pragma once

#include "osc_sm/runtime/host/window.h"

// What the host calls. osc_sm/component.c defines it.
extern const struct shmwin_component {
    bool (*declare)(void); // registers variables; also runs under ompi_info, without MPI
    void (*open)(void);    // runs before the ranks exchange start-up data, and under ompi_info
    void (*start)(void);
    void (*prepare)(void); // before the first window, when MPI is ready and known to fit
    void (*stop)(void);
    int (*bid)(const struct shmwin_request *request); // a priority, or -1 to decline
    int (*create)(const struct shmwin_request *request);
} shmwin_component;

// The MCA parameter osc_shmwin_NAME, as text. `level` is that of ompi_info, from 1 to 9.
bool shmwin_host_declare_setting(const char *name, const char *help, int level, char **text);

enum shmwin_variable_class { SHMWIN_COUNTS_EVENTS, SHMWIN_SUMS_UP, SHMWIN_TIMES };

// The MPI_T performance variable osc_shmwin_NAME.
bool shmwin_host_declare_variable(const char *name, const char *help,
                                  enum shmwin_variable_class class,
                                  const _Atomic unsigned long long *value);

// The component that this rank would have chosen without shmwin; its priority is -1 if none.
struct shmwin_rival {
    const ompi_osc_base_component_t *component;
    int priority;
};

struct shmwin_rival shmwin_host_find_rival(const struct shmwin_request *request);
int shmwin_host_hand_over(struct shmwin_rival rival, const struct shmwin_request *request);
