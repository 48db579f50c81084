// First drafts, which branch on secrets and index tables with them. Each
// function reads up to 256 secret bytes and writes up to 64.
typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
typedef struct {
  fe x, y;
} point;

static constexpr fe Q = ((wide)1 << 255) - 19;

static fe add(fe a, fe b) { return ((wide)a + b) % Q; }
static fe mul(fe a, fe b) { return (wide)a * b % Q; }

void power(fe *out, const fe *in) {
  fe x = in[0], e = in[1], r = 1;
  for (int i = 7; i >= 0; i--) {
    r = mul(r, r);
    if (e >> i & 1)
      r = mul(r, x);
  }
  *out = r;
}

void window(fe *out, const fe *in) {
  fe table[8] = {1}, r = 1;
  for (int i = 1; i < 8; i++)
    table[i] = mul(table[i - 1], in[0]);
  for (int i = 0; i < 9; i += 3)
    r = mul(r, table[(unsigned)(in[1] >> i) & 7]);
  *out = r;
}

[[gnu::noinline]] static point join(point p, point q) {
  if (p.y == 0)
    return q;
  return (point){mul(p.x, q.y), add(p.y, q.x)};
}

void double_and_add(fe *out, const fe *in) {
  const unsigned char *key = (const unsigned char *)in;
  const point *base = (const point *)&in[2];
  point r = {1, 0}, b = *base;
  for (int i = 0; i < 4; i++) {
    r = join(r, r);
    if (key[i] & 1)
      r = join(r, b);
  }
  out[0] = r.x;
  out[1] = r.y;
}

static void swap_if(int condition, point *a, point *b) {
  if (condition) {
    point t = *a;
    *a = *b;
    *b = t;
  }
}

void ladder(fe *out, const fe *in) {
  point r[2] = {{1, in[0]}, {in[1], in[2]}};
  for (int i = 0; i < 3; i++) {
    unsigned bit = in[3] >> i & 1;
    swap_if(in[4] >> i & 1, &r[0], &r[1]);
    r[bit].x = mul(r[0].x, r[1].y);
  }
  out[0] = r[0].x;
  out[1] = r[1].x;
}

void negate(fe *out, const fe *in) {
  *out = mul(in[0], in[0]);
  if (in[1] & 1)
    *out = (Q - *out) % Q;
}

static unsigned step(unsigned r, unsigned x, unsigned digit) {
  switch (digit) {
  case 0:
    return r;
  case 1:
    return (r + x) % 3329;
  default:
    return r * x % 3329;
  }
}

void cases(fe *out, const fe *in) {
  const unsigned char *bytes = (const unsigned char *)in;
  unsigned r = 1;
  for (int i = 0; i < 8; i++)
    r = step(r, bytes[i], bytes[8 + i] & 3);
  *out = r;
}
