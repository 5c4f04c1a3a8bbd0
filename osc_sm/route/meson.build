osc_sources += files('dynamic.c', 'route.c')
