shmem_sources += files('bulk.c', 'guard.c', 'single.c', 'word.c')
