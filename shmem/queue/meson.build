shmem_sources += files('inbox.c', 'endpoint.c', 'outbox.c', 'queue.c', 'drain.c', 'vm.c')
