core_tests += {
  'budget': files('budget.c'),
  'courier': files('courier.c'),
  'file': files('file.c'),
  'layout': files('layout.c'),
  'machine': files('machine.c'),
  'placement': files('placement.c', 'window.c'),
  'segment': files('segment.c'),
}
