shmem_sources += files('barrier.c', 'reservation.c', 'holders.c', 'lock.c', 'mutex.c', 'signal.c', 'tree.c', 'wait.c')
