shmem_sources += files('id_pool.c', 'mapping.c', 'mirror.c', 'place.c', 'pool.c', 'regions.c',
                       'remap.c')
