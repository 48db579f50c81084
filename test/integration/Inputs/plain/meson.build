project('plain', 'c', default_options: ['optimization=2'])

executable('square', 'square.c', c_args: '-Rpass=modfold')
