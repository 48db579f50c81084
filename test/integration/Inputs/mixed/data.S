#define ANSWER 42

.section .note.GNU-stack, "", @progbits
.data
.long ANSWER
