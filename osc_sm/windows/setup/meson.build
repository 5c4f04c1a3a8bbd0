osc_sources += files('agreement.c', 'allocate.c', 'create.c', 'descriptors.c', 'expose.c', 'free.c', 'hand_over.c', 'module.c', 'spare.c')
