// P-256, P-384 and P-521 by OpenSSL; the input's size picks the curve.
#include "peer.h"
#include <openssl/ec.h>
#include <openssl/obj_mac.h>

static int size;
static EC_GROUP *group;
static EC_POINT *point, *product;
static BIGNUM *k, *x, *y;
static BN_CTX *context;

void prepare(const uint8_t *in, size_t in_size) {
  size = in_size / 3;
  group = EC_GROUP_new_by_curve_name(size == 32   ? NID_X9_62_prime256v1
                                     : size == 48 ? NID_secp384r1
                                                  : NID_secp521r1);
  context = BN_CTX_new();
  point = EC_POINT_new(group), product = EC_POINT_new(group);
  k = BN_bin2bn(in, size, NULL);
  BN_nnmod(k, k, EC_GROUP_get0_order(group), context);
  x = BN_bin2bn(in + size, size, NULL),
  y = BN_bin2bn(in + 2 * size, size, NULL);
  EC_POINT_set_affine_coordinates(group, point, x, y, context);
}

void run(uint8_t *out, const uint8_t *) {
  EC_POINT_mul(group, product, NULL, point, k, context);
  EC_POINT_get_affine_coordinates(group, product, x, y, context);
  BN_bn2binpad(x, out, size), BN_bn2binpad(y, out + size, size);
}
