/* Valid as C89 and as C++. */
#include <modfold.h>

int matches(MODFOLD_SECRET const char *pin, MODFOLD_PUBLIC const char *guess);

int matches(const char *pin, const char *guess) {
  int i;
  for (i = 0; i < 4; i++)
    if (pin[i] != guess[i])
      break;
  return modfold_declassify(i == 4);
}

int main(void) { return matches("1234", "1235") || !matches("1234", "1234"); }
