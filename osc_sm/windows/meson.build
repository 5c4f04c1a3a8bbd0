foreach part : ['window', 'route', 'sync', 'rma', 'preload', 'bypass', 'layers', 'setup',
                'network']
  subdir(part)
endforeach
