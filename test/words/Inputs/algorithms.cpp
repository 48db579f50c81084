// LLVM counts some of these loops in bytes, and ends others at the place where
// an earlier one stopped.
#include <algorithm>
#include <numeric>
#include <vector>

struct Element {
  static constexpr int Modulus = 998244353;
  int value;
  Element(long long x = 0) : value(x % Modulus) {
    if (value < 0)
      value += Modulus;
  }
  Element operator+(Element other) const {
    other.value += value;
    if (other.value >= Modulus)
      other.value -= Modulus;
    return other;
  }
  Element operator*(Element other) const { return 1LL * value * other.value; }
};

int weighted_squares(const int *numbers) {
  std::vector<Element> a(numbers, numbers + 1024), squares(1024);
  std::transform(a.begin(), a.end(), squares.begin(),
                 [](Element x) { return x * x + x; });
  Element total = std::accumulate(squares.begin(), squares.end(), Element());
  return std::inner_product(a.begin(), a.end(), squares.begin(), total).value;
}
