foreach part : ['race', 'journal', 'profile', 'check']
  subdir(part)
endforeach
