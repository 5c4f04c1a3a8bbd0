shmem_sources += files('allgather.c', 'broadcast.c', 'neighbours.c', 'patience.c', 'reduction.c',
                       'roll_call.c', 'round.c', 'stores.c', 'team.c')
