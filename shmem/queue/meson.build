shmem_sources += files('choice.c', 'inbox.c', 'endpoint.c', 'ordering.c', 'outbox.c', 'queue.c', 'device_work.c', 'drain.c', 'vm.c', 'vm_update.c')
