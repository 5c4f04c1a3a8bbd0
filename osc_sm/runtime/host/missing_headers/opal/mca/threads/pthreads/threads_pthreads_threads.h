// Stands in for a header that Debian's Open MPI 5.0 leaves out.
#include <pthread.h>
#include <sched.h>

static inline void opal_thread_yield(void)
{
    sched_yield();
}
