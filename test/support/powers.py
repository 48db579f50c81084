"""Ways to write `$fe $power($fe x)` in C, for a constant exponent."""

import re


def field(modulus, bits=None):
    """What the spellings need: the type $fe, the modulus $P and the product $mul."""
    bits = bits or modulus.bit_length()
    return f"""\
typedef U({bits}) $fe;
static constexpr $fe $P = {modulus:#x}uwb;
static $fe $mul($fe a, $fe b) {{ return (U({2 * bits}))a * b % $P; }}
"""


def exponent_type(exponent):
    return f"U({max(exponent.bit_length(), 8) + 4})"


def function(exponent, body, helpers=""):
    """Gives the body the exponent E, its length N and the result r, which starts at 1."""
    return f"""{helpers}
static $fe $power($fe x) {{
  constexpr {exponent_type(exponent)} E = {exponent:#x}uwb;
  constexpr int N = {exponent.bit_length()};
  $fe r = 1;
  {body}
  return r;
}}
"""


def left_to_right(exponent):
    step = "r = $mul(r, r); if (E >> i & 1) r = $mul(r, x);"
    return function(exponent, f"for (int i = N - 1; i >= 0; i--) {{ {step} }}")


def right_to_left(exponent):
    return function(
        exponent, "for (auto e = E; e; e >>= 1, x = $mul(x, x)) if (e & 1) r = $mul(r, x);"
    )


def selected(exponent):
    step = "r = $mul(r, r); $fe t = $mul(r, x); r = E >> i & 1 ? t : r;"
    return function(exponent, f"for (int i = N - 1; i >= 0; i--) {{ {step} }}")


def ladder(exponent):
    step = "int b = E >> i & 1; t[!b] = $mul(t[0], t[1]); t[b] = $mul(t[b], t[b]);"
    return function(
        exponent, f"$fe t[2] = {{1, x}}; for (int i = N - 1; i >= 0; i--) {{ {step} }} r = t[0];"
    )


def window(exponent):
    body = """$fe t[4]; t[0] = 1;
  for (int i = 1; i < 4; i++) t[i] = $mul(t[i - 1], x);
  for (int i = N / 2; i >= 0; i--) {
    for (int j = 0; j < 2; j++) r = $mul(r, r);
    r = $mul(r, t[E >> 2 * i & 3]);
  }"""
    return function(exponent, body)


def byte_array(exponent):
    data = exponent.to_bytes(exponent.bit_length() // 8 + 1, "big")
    body = f"""static const unsigned char e[] = {{{", ".join(map(str, data))}}};
  for (const unsigned char *byte = e; byte != e + sizeof e; byte++)
    for (int bit = 128; bit; bit >>= 1) {{ r = $mul(r, r); if (*byte & bit) r = $mul(r, x); }}"""
    return function(exponent, body)


def argument(exponent):
    helper = f"""[[gnu::noinline]] $fe $raise($fe x, {exponent_type(exponent)} e) {{
  $fe r = 1;
  for (; e; e >>= 1, x = $mul(x, x)) if (e & 1) r = $mul(r, x);
  return r;
}}"""
    return function(exponent, "r = $raise(x, E);", helper)


def pointers(exponent):
    helper = "[[gnu::noinline]] static void $times($fe *r, const $fe *a) { *r = $mul(*r, *a); }"
    step = "$times(&r, &r); if (E >> i & 1) $times(&r, &x);"
    return function(exponent, f"for (int i = N - 1; i >= 0; i--) {{ {step} }}", helper)


def runs(exponent):
    """An addition chain as people write them: each run of ones is built by doubling its length."""
    lines, made = ["$fe ones1 = x;"], {1}

    def ones(length):
        if length not in made:
            tail = 1 if length % 2 else length // 2
            head = ones(length - tail)
            lines.append(f"$fe ones{length} = $mul($square({head}, {tail}), ones{tail});")
            made.add(length)
        return f"ones{length}"

    for zeros, run in re.findall("(0*)(1+)", f"{exponent:b}"):
        factor = ones(len(run))
        lines.append(f"r = $mul($square(r, {len(zeros + run)}), {factor});")
    trailing_zeros = f"{exponent:b}".rpartition("1")[2]
    lines.append(f"r = $square(r, {len(trailing_zeros)});")
    helper = "static $fe $square($fe x, int n) { while (n--) x = $mul(x, x); return x; }"
    return function(exponent, "\n  ".join(lines), helper)


SPELLINGS = {
    spelling.__name__.replace("_", " "): spelling
    for spelling in (
        left_to_right,
        right_to_left,
        selected,
        ladder,
        window,
        byte_array,
        argument,
        pointers,
        runs,
    )
}
