osc_sources += files('accumulate.c', 'put_get.c', 'update.c')
