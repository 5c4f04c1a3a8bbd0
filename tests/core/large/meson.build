core_tests += {'help': files('help.c')}
