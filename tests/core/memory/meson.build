core_tests += {
  'budget': files('budget.c'),
  'fd_passing': files('fd_passing.c'),
  'file': files('file.c'),
  'layout': files('layout.c'),
  'machine': files('machine.c'),
  'placement': files('placement.c', 'window.c'),
  'segment': files('segment.c'),
}
