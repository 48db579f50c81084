CFLAGS = -O2 -Werror -Rpass=modfold

square: square.o data.o
