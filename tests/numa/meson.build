# Not a test of its own: ./run boots it.
executable('pages', 'pages.c', '../core/memory/window.c',
           dependencies: core_support_dep, build_by_default: false)
