// A C++ class may keep a secret std::array beside a public counter.
//
// RUN: %check timing %s --verdict

#include "driver.h"
#include <algorithm>
#include <array>
#include <modfold.h>

class Stream {
public:
  explicit Stream(MODFOLD_SECRET const uint8_t *key) {
    std::copy_n(key, state.size(), state.begin());
  }

  uint8_t next() {
    uint8_t carry = position;
    for (uint8_t &byte : state)
      carry = byte += carry * 5 + 1;
    return state[position++ & 15];
  }

  size_t produced() const { return position; }

private:
  MODFOLD_SECRET std::array<uint8_t, 16> state;
  MODFOLD_PUBLIC size_t position = 0;
};

extern "C" void run(MODFOLD_SECRET uint8_t *out,
                    MODFOLD_SECRET const uint8_t *key,
                    MODFOLD_PUBLIC const uint8_t *in) {
  Stream stream(key);
  while (stream.produced() <= in[0])
    *out++ = stream.next();
  publish(in, stream.produced());
}
