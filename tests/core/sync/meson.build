core_tests += {
  'barrier': files('barrier.c', 'crew.c'),
  'claim': files('claim.c'),
  'footprint': files('footprint.c'),
  'guard': files('crew.c', 'guard.c'),
  'lock': files('crew.c', 'lock.c'),
  'signal': files('crew.c', 'signal.c'),
  'wait': files('crew.c', 'wait.c'),
}
