CFLAGS += -O2 -Werror -Rpass=modfold $(shell pkg-config --cflags modfold)
CFLAGS += -Xclang -mllvm -Xclang -modfold-strict

square: square.c
