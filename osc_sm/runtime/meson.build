foreach part : ['host', 'config']
  subdir(part)
endforeach
