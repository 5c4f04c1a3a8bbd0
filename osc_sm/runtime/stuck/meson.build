osc_sources += files('stuck.c')
