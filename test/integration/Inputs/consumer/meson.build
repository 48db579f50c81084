project('consumer', 'c', default_options: ['optimization=2'])

executable('square', 'square.c', dependencies: dependency('modfold'),
           c_args: ['-Rpass=modfold', '-Xclang', '-mllvm', '-Xclang', '-modfold-strict'])
