shmem_sources += files('guard.c')
