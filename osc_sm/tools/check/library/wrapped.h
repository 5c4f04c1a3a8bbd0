// The functions whose calls in an instrumented program the linker sends to libshmwin_check.so.
// "shmwin check --libs" prints these lists, and the library defines __wrap_NAME for each.
#pragma once

// clang-format off
#define SHMWIN_STRING_FUNCTIONS(X) \
    X(memcpy) X(memmove) X(memset) X(mempcpy) X(bzero) X(memcmp) X(strcpy) X(stpcpy) X(strncpy) \
    X(strcat) X(strncat) X(strlen) X(strcmp) X(sprintf) X(snprintf) X(fgets) X(qsort)

// X(name, parameters, arguments): the parameter `lock` is what gives order.
#define SHMWIN_PLAIN_LOCK(X, name) X(name, (void *lock), (lock))
#define SHMWIN_TIMED_LOCK(X, name) X(name, (void *lock, const void *time), (lock, time))
#define SHMWIN_CLOCKED_LOCK(X, name) \
    X(name, (void *lock, int clock, const void *time), (lock, clock, time))
#define SHMWIN_OPENMP_LOCKS(X, suffix) \
    SHMWIN_PLAIN_LOCK(X, omp_set_lock##suffix) SHMWIN_PLAIN_LOCK(X, omp_set_nest_lock##suffix) \
    SHMWIN_PLAIN_LOCK(X, omp_test_lock##suffix) SHMWIN_PLAIN_LOCK(X, omp_test_nest_lock##suffix) \
    SHMWIN_PLAIN_LOCK(X, omp_unset_lock##suffix) SHMWIN_PLAIN_LOCK(X, omp_unset_nest_lock##suffix)
#define SHMWIN_LOCKING_FUNCTIONS(X) \
    SHMWIN_PLAIN_LOCK(X, pthread_mutex_lock) \
    SHMWIN_PLAIN_LOCK(X, pthread_mutex_trylock) \
    SHMWIN_TIMED_LOCK(X, pthread_mutex_timedlock) \
    SHMWIN_CLOCKED_LOCK(X, pthread_mutex_clocklock) \
    SHMWIN_PLAIN_LOCK(X, pthread_mutex_unlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_spin_lock) \
    SHMWIN_PLAIN_LOCK(X, pthread_spin_trylock) \
    SHMWIN_PLAIN_LOCK(X, pthread_spin_unlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_rwlock_rdlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_rwlock_tryrdlock) \
    SHMWIN_TIMED_LOCK(X, pthread_rwlock_timedrdlock) \
    SHMWIN_CLOCKED_LOCK(X, pthread_rwlock_clockrdlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_rwlock_wrlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_rwlock_trywrlock) \
    SHMWIN_TIMED_LOCK(X, pthread_rwlock_timedwrlock) \
    SHMWIN_CLOCKED_LOCK(X, pthread_rwlock_clockwrlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_rwlock_unlock) \
    SHMWIN_PLAIN_LOCK(X, pthread_barrier_wait) \
    SHMWIN_PLAIN_LOCK(X, sem_wait) \
    SHMWIN_PLAIN_LOCK(X, sem_trywait) \
    SHMWIN_TIMED_LOCK(X, sem_timedwait) \
    SHMWIN_CLOCKED_LOCK(X, sem_clockwait) \
    SHMWIN_PLAIN_LOCK(X, sem_post) \
    SHMWIN_PLAIN_LOCK(X, mtx_lock) \
    SHMWIN_PLAIN_LOCK(X, mtx_trylock) \
    SHMWIN_TIMED_LOCK(X, mtx_timedlock) \
    SHMWIN_PLAIN_LOCK(X, mtx_unlock) \
    SHMWIN_OPENMP_LOCKS(X, ) \
    SHMWIN_OPENMP_LOCKS(X, _) \
    X(cnd_wait, (void *condition, void *lock), (condition, lock)) \
    X(cnd_timedwait, (void *condition, void *lock, const void *time), (condition, lock, time)) \
    X(pthread_cond_wait, (void *condition, void *lock), (condition, lock)) \
    X(pthread_cond_timedwait, (void *condition, void *lock, const void *time), \
      (condition, lock, time)) \
    X(pthread_cond_clockwait, (void *condition, void *lock, int clock, const void *time), \
      (condition, lock, clock, time))

#define SHMWIN_GOMP_CHUNKED_LOOPS(X) \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided)
#define SHMWIN_GOMP_RUNTIME_LOOPS(X) \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define SHMWIN_GOMP_BARRIERS(X) X(GOMP_barrier) X(GOMP_loop_end) X(GOMP_sections_end)
#define SHMWIN_GOMP_CANCELLABLE_BARRIERS(X) \
    X(GOMP_barrier_cancel) X(GOMP_loop_end_cancel) X(GOMP_sections_end_cancel)
#define SHMWIN_OTHER_WRAPPED_FUNCTIONS(X) \
    X(pthread_once) \
    X(GOMP_parallel) X(GOMP_parallel_sections) X(GOMP_single_copy_start) X(GOMP_single_copy_end) \
    X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_critical_name_start) \
    X(GOMP_critical_name_end) X(GOMP_atomic_start) X(GOMP_atomic_end) X(GOMP_ordered_start) \
    X(GOMP_ordered_end) X(GOMP_task) X(GOMP_taskwait) X(GOMP_taskwait_depend) \
    X(GOMP_taskgroup_end) X(GOMP_doacross_post) X(GOMP_doacross_ull_post) X(GOMP_taskloop) \
    X(GOMP_taskloop_ull) X(GOMP_parallel_reductions) X(GOMP_workshare_task_reduction_unregister)
// clang-format on
