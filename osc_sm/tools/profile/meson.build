tool_sources += files('blame.c', 'collectives.c', 'page_probe.c', 'pages.c', 'profiling.c', 'record.c')
