shmem_sources += files('helper.c', 'origin.c', 'piece.c', 'touch.c', 'transfer.c')
