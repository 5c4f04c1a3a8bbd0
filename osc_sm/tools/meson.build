tool_sources = files('tools.c')
foreach part : ['race', 'journal', 'profile', 'check']
  subdir(part)
endforeach
