shmem_sources += files('fork.c', 'id_pool.c', 'mapping.c', 'backing.c', 'parking.c', 'place.c',
                       'pool.c', 'regions.c', 'remap.c', 'snapshot.c')
