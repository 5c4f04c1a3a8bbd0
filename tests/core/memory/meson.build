core_tests += {
  'budget': files('budget.c', 'root.c'),
  'fd_passing': files('fd_passing.c'),
  'file': files('file.c'),
  'huge_pages': files('huge_pages.c', 'root.c'),
  'layout': files('layout.c'),
  'machine': files('machine.c', 'root.c'),
  'placement': files('placement.c', 'window.c'),
  'segment': files('segment.c'),
}
