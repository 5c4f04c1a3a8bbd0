foreach part : ['datatype', 'window', 'route', 'sync', 'rma', 'preload', 'bypass', 'layers', 'setup',
                'network']
  subdir(part)
endforeach
