shmem_sources += files('helper.c', 'origin.c', 'piece.c', 'transfer.c')
