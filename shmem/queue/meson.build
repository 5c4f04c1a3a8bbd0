shmem_sources += files('inbox.c', 'endpoint.c', 'outbox.c', 'queue.c', 'device.c', 'drain.c', 'vm.c')
