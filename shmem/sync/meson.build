shmem_sources += files('barrier.c', 'claim.c', 'lock.c', 'mutex.c', 'signal.c', 'wait.c')
