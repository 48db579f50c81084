#include "linkage.h"

fe replaced(fe x) { return multiply(x, P - 3); }

decltype(&multiply) addressOfMultiply() { return &multiply; }
