// B-233 by OpenSSL.
#include "peer.h"
#include <openssl/ec.h>
#include <openssl/obj_mac.h>

enum { BYTES = 30 };

static EC_GROUP *group;
static EC_POINT *point, *product;
static BIGNUM *k, *x;
static BN_CTX *context;

void prepare(const uint8_t *in, size_t) {
  group = EC_GROUP_new_by_curve_name(NID_sect233r1);
  context = BN_CTX_new();
  point = EC_POINT_new(group), product = EC_POINT_new(group);
  k = BN_bin2bn(in, BYTES, NULL), x = BN_bin2bn(in + BYTES, BYTES, NULL);
  BIGNUM *y = BN_bin2bn(in + 2 * BYTES, BYTES, NULL);
  EC_POINT_set_affine_coordinates(group, point, x, y, context);
}

void run(uint8_t *out, const uint8_t *) {
  EC_POINT_mul(group, product, NULL, point, k, context);
  EC_POINT_get_affine_coordinates(group, product, x, NULL, context);
  BN_bn2binpad(x, out, BYTES);
}
