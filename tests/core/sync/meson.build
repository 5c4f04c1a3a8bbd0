core_tests += {
  'barrier': files('barrier.c', 'crew.c'),
  'reservation': files('reservation.c'),
  'footprint': files('footprint.c'),
  'stripes': files('crew.c', 'stripes.c'),
  'lock': files('crew.c', 'lock.c'),
  'signal': files('crew.c', 'signal.c'),
  'wait': files('crew.c', 'wait.c'),
}
