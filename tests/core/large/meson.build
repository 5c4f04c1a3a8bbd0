core_tests += {'choice': files('choice.c'), 'help': files('help.c')}
