tool_sources += files('instruction.c', 'pages.c', 'sampling.c', 'section.c')
