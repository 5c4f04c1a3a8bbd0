shmem_sources += files('id_pool.c', 'backing.c', 'parking.c', 'file_range.c',
                       'pool.c', 'regions.c', 'remap.c', 'snapshot.c')
