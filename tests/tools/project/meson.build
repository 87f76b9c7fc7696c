project('project', 'c', default_options: ['c_std=c17'])
compiler = meson.get_compiler('c')
assert(compiler.has_function('strndup') and not compiler.has_function('no_such_function'))
counter = static_library('counter', 'counter.c')
executable('program', 'main.c', link_with: counter,
           dependencies: [dependency('threads'), compiler.find_library('m')])
