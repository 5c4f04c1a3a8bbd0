tool_sources += files('doubt.c', 'findings.c', 'messages.c', 'order.c')
