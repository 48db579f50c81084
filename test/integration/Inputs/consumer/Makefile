CFLAGS += -O2 -Werror -Rpass=modfold -mllvm -modfold-strict $(shell pkg-config --cflags modfold)

square: square.c
