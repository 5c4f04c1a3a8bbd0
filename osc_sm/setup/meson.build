osc_sources += files('agreement.c', 'allocate.c', 'create.c', 'descriptors.c', 'expose.c', 'hand_over.c', 'spare.c')
