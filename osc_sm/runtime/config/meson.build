osc_sources += files('hints.c', 'message.c', 'settings.c', 'value.c')
