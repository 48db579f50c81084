// The values that MODULUS can take. The Python reference reads this file too.
#pragma once

// 2^255 - 19
#define CURVE25519                                                             \
  0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed
// 2^130 - 5
#define POLY1305 0x3fffffffffffffffffffffffffffffffb
// 2^127 - 1
#define MERSENNE127 0x7fffffffffffffffffffffffffffffff
// 2^256 - 2^32 - 977
#define SECP256K1                                                              \
  0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f
// 2^414 - 17
#define CURVE41417                                                             \
  0x3fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffef
// 2^64 - 59
#define CRANDALL64 0xffffffffffffffc5
// 2^192 - 2^64 - 1
#define P192 0xfffffffffffffffffffffffffffffffeffffffffffffffff
// 2^224 - 2^96 + 1
#define P224 0xffffffffffffffffffffffffffffffff000000000000000000000001
// 2^256 - 2^224 + 2^192 + 2^96 - 1
#define P256 0xffffffff00000001000000000000000000000000ffffffffffffffffffffffff
// 2^64 - 2^32 + 1
#define GOLDILOCKS 0xffffffff00000001
// 2^251 + 17 * 2^192 + 1
#define STARK252                                                               \
  0x800000000000011000000000000000000000000000000000000000000000001
// The scalar field of BN254: dense, with two spare bits
#define BN254 0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001
// Dense, with no spare bit
#define BRAINPOOL256                                                           \
  0xa9fb57dba1eea9bc3e660a909d838d726e3bf623d52620282013481d1f6e5377
// 3^200, odd and composite
#define POWER_OF_THREE                                                         \
  0x1fd5863c3eb0469ec21a937a76f3432ffd73d97e447606b683ecf6f6e4a7ae225bfaff1eaaf8b0a1
// 10^50, even
#define POWER_OF_TEN 0x446c3b15f9926687d2c40534fdb564000000000000
// 7^33 + 2^94
#define DENSE95 0x58faed9951a5676b05f89d07
// 3^40
#define DENSE64 0xa8b8b452291fe821
