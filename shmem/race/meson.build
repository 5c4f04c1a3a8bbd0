shmem_sources += files('clock.c', 'shadow.c')
