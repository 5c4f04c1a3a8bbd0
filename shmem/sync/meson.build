shmem_sources += files('wait.c')
