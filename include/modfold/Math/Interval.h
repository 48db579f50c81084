// Closed intervals of integers. Their arithmetic never wraps.

#ifndef MODFOLD_MATH_INTERVAL_H
#define MODFOLD_MATH_INTERVAL_H

#include "modfold/Math/BigInt.h"

namespace modfold {

struct Interval {
  BigInt Min, Max;

  static Interval point(const BigInt &X) { return {X, X}; }
  static Interval unsignedBits(unsigned Bits) {
    return {0, BigInt::ones(Bits)};
  }
  static Interval signedBits(unsigned Bits) {
    return {-BigInt::powerOfTwo(Bits - 1), BigInt::ones(Bits - 1)};
  }

  bool isPoint() const { return Min == Max; }
  bool contains(const Interval &B) const {
    return Min <= B.Min && B.Max <= Max;
  }
  Interval hull(const Interval &B) const {
    return {std::min(Min, B.Min), std::max(Max, B.Max)};
  }
  std::optional<Interval> intersect(const Interval &B) const {
    if (Max < B.Min || B.Max < Min)
      return std::nullopt;
    return Interval{std::max(Min, B.Min), std::min(Max, B.Max)};
  }

  Interval operator+(const Interval &B) const {
    return {Min + B.Min, Max + B.Max};
  }
  Interval operator-(const Interval &B) const {
    return {Min - B.Max, Max - B.Min};
  }
  Interval operator*(const Interval &B) const {
    auto [Least, Greatest] =
        std::minmax({Min * B.Min, Min * B.Max, Max * B.Min, Max * B.Max});
    return {Least, Greatest};
  }
  bool operator==(const Interval &B) const {
    return Min == B.Min && Max == B.Max;
  }
  bool operator!=(const Interval &B) const { return !(*this == B); }
};

} // namespace modfold

#endif
