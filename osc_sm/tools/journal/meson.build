tool_sources += files('caller.c', 'journal.c', 'python.c', 'windows.c')
