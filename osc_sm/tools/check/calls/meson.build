tool_sources += files('call.c', 'collective.c', 'collectives.c', 'completion.c', 'deadlock.c',
                      'entries.c', 'footprint.c', 'objects.c', 'point_to_point.c', 'requests.c')
