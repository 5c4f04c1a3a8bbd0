shmem_sources += files('allgather.c', 'broadcast.c', 'neighbours.c', 'reduction.c', 'round.c', 'stores.c', 'team.c')
