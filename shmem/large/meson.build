shmem_sources += files('choice.c', 'helper.c', 'origin.c', 'piece.c', 'transfer.c')
