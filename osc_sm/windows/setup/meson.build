osc_sources += files('allocate.c', 'create.c', 'descriptors.c', 'expose.c', 'free.c', 'hand_over.c', 'module.c', 'roster.c', 'spare.c')
