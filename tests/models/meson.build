# Each model must pass as it is, and each of its seeded bugs must be found, as what it is.
wrong = 'assertion violated'
stuck = 'invalid end state'
models = {
  'barrier': {'ARRIVAL_RELEASES': wrong, 'PLAIN_COMPARISON': stuck, 'EXACT_COUNT': stuck},
  'bell': {'SLEEP_WITHOUT_CHECK': stuck, 'CLEAR_WITHOUT_COUNT': stuck},
  'stripes': {'NO_SCAN': wrong, 'ANNOUNCE_BY_STORE': wrong, 'ANY_ORDER': stuck},
  'lock': {'NO_SECOND_LOOK': wrong, 'UNCOUNTED_SCAN': wrong, 'WAIT_WITH_WRITER_BIT': stuck},
  'queue': {'NO_SECOND_LOOK': wrong, 'DRAIN_WITHOUT_FLAG': wrong, 'RING_FIRST': stuck},
}

check_model = find_program('check')
foreach name, bugs : models
  model = files(name + '.pml')
  test(name, check_model, args: model, suite: 'models', timeout: 120)
  foreach bug, complaint : bugs
    test('@0@_finds_@1@'.format(name, bug.to_lower()), check_model,
         args: [model, bug, complaint], suite: 'models', timeout: 120)
  endforeach
endforeach
