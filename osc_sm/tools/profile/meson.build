tool_sources += files('blame.c', 'page_probe.c', 'pages.c', 'profiling.c', 'record.c')
