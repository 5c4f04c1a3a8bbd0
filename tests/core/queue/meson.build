core_tests += {
  'queue_choice': files('choice.c'),
  'queue_jobs': files('work.c', 'world.c'),
  'queue_traffic': files('traffic.c', 'world.c'),
}
