using fe = unsigned _BitInt(192);
using wide = unsigned _BitInt(384);

constexpr fe P = ((fe)1 << 190) - 11;

inline fe multiply(fe a, fe b) { return (wide)a * b % P; }

fe replaced(fe x);
decltype(&multiply) addressOfMultiply();
