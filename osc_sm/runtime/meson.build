foreach part : ['host', 'config', 'datatype', 'agreement', 'stuck']
  subdir(part)
endforeach
