# Each model must pass as it is, and each of its seeded bugs must be found, as what it is.
wrong = 'assertion violated'
stuck = 'invalid end state'
starves = 'acceptance cycle'
searches = {
  'safety': {
    'barrier': {'ARRIVAL_RELEASES': wrong, 'PLAIN_COMPARISON': stuck, 'EXACT_COUNT': stuck},
    'bell': {'SLEEP_WITHOUT_CHECK': stuck, 'CLEAR_WITHOUT_COUNT': stuck, 'NO_TIMEOUT': stuck},
    'broadcast': {'DECLINE_UNSAID': stuck, 'SLOT_FIRST': wrong},
    'drain': {'NO_RESTORE': wrong, 'RESTORE_WITHOUT_STRIPE': wrong, 'DONE_OVERWRITTEN': wrong,
              'TARGET_IGNORES_DONE': wrong, 'OPERAND_FROM_START': wrong},
    'help': {'FRONT_BY_ADDITION': wrong, 'NO_WAIT': wrong, 'NO_CLAIM': wrong,
             'READ_BEFORE_TAKING': wrong, 'LET_GO_BEFORE_RETURN': wrong, 'TOUCH_AFTER_POST': wrong},
    'lock': {'NO_SECOND_LOOK': wrong, 'UNCOUNTED_SCAN': wrong, 'TAKE_BY_STORE': wrong,
             'WAIT_WITH_WRITER_BIT': stuck},
    'ordering': {'ALWAYS_WAIT': stuck, 'NEVER_WAIT': wrong, 'SERVE_IF_FREE': wrong,
                 'SERVE_BEFORE_ENTERING': wrong, 'SERVE_BEFORE_LEAVING': stuck},
    'queue': {'NO_SECOND_LOOK': wrong, 'DRAIN_WITHOUT_FLAG': wrong, 'RING_FIRST': stuck},
    'regions': {'NO_SECOND_STAMP': wrong, 'FREE_SLOT_COUNTS': wrong, 'MISS_DURING_EDIT': wrong,
                'VERSION_FIRST': wrong},
    'roll_call': {'GRANT_BY_STORE': wrong, 'GRANTED_FIRST': wrong, 'VERDICT_ALONE': wrong},
    'rounds': {'SLOTS_UNCHECKED': stuck, 'BUFFER_UNCHECKED': wrong, 'ONE_READER_FORGOTTEN': wrong,
               'STAMP_FIRST': wrong, 'FINISH_FIRST': wrong, 'ROOT_NEVER_FINISHES': stuck},
    'signal': {'FLIP_BY_STORE': wrong, 'PARITY_KEPT': wrong, 'ORDERED_COMPARISON': wrong},
    'stripes': {'NO_SCAN': wrong, 'ANNOUNCE_BY_STORE': wrong, 'ANY_ORDER': stuck},
  },
  'liveness': {
    'bell': {'SLEEP_ON_AFTER_TIMEOUT': starves},
    'lock': {'READERS_NEVER_GIVE_WAY': starves, 'WRITERS_IGNORE_GATE': starves, 'NO_GAPS': starves},
    'signal': {'COUNT_BY_STORE': starves},
  },
}

check_model = find_program('check')
foreach search, models : searches
  foreach name, bugs : models
    args = [files(name + '.pml'), search]
    test('@0@_@1@'.format(name, search), check_model, args: args, suite: 'models', timeout: 120)
    foreach bug, complaint : bugs
      test('@0@_finds_@1@'.format(name, bug.to_lower()), check_model,
           args: [args, bug, complaint], suite: 'models', timeout: 120)
    endforeach
  endforeach
endforeach
