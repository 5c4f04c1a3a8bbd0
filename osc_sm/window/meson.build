osc_sources += files('window.c')
