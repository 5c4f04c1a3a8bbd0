osc_sources += files('calls.c', 'communicator.c', 'counts.c', 'rule.c', 'serve.c', 'stage.c')
