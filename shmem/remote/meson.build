shmem_sources += files('inbox.c', 'office.c', 'outbox.c', 'remote.c', 'stand_in.c', 'vm.c')
