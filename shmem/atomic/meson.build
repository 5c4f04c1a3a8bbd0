shmem_sources += files('bulk.c', 'stripes.c', 'single.c', 'word.c')
