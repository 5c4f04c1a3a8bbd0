instruction_sources = files('instruction.c')
tool_sources += [instruction_sources, files('pages.c', 'sampling.c', 'section.c')]
