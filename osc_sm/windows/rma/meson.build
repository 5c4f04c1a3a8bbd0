osc_sources += files('accumulate.c', 'element.c', 'general.c', 'put_get.c')
