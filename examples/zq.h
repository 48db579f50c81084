// Integers modulo Q as a C++ value type. Q is a literal of any size with the
// suffix __uwb, as in Zq<170141183460469231731687303715884105727__uwb>.
#pragma once

template <auto Q> class Zq {
  static constexpr int Bits = __builtin_popcountg(~decltype(Q){});
  using Wide = unsigned _BitInt(2 * Bits);

public:
  using Value = unsigned _BitInt(Bits);

  constexpr Zq() = default;
  constexpr explicit Zq(Wide X) : Residue(X % Q) {}

  /// The representative in [0, Q).
  constexpr Value value() const { return Residue; }

  friend constexpr Zq operator+(Zq A, Zq B) {
    return Zq(Wide(A.Residue) + B.Residue);
  }
  friend constexpr Zq operator-(Zq A, Zq B) {
    return Zq(Wide(A.Residue) + Q - B.Residue);
  }
  friend constexpr Zq operator*(Zq A, Zq B) {
    return Zq(Wide(A.Residue) * B.Residue);
  }
  friend constexpr bool operator==(Zq A, Zq B) = default;

  constexpr Zq operator-() const { return Zq() - *this; }
  constexpr Zq &operator+=(Zq B) { return *this = *this + B; }
  constexpr Zq &operator-=(Zq B) { return *this = *this - B; }
  constexpr Zq &operator*=(Zq B) { return *this = *this * B; }

private:
  Value Residue = 0;
};
