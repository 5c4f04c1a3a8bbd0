osc_sources += files('agreement.c', 'courier.c', 'shared_file.c')
