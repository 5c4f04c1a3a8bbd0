tool_sources += files('caller.c', 'journal.c', 'python.c', 'sites.c', 'windows.c')
