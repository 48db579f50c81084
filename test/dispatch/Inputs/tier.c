#include "library.h"

extern uint8_t modfold_running_tier;

int chosen_tier(void) { return modfold_running_tier; }
void force_tier(int tier) { modfold_running_tier = tier; }
