system_sources = files('calls.c', 'copies.c', 'faults.c', 'heap.c', 'threads.c')
