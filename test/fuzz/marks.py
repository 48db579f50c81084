"""Programs with marks that mix secret and public words in every way that C allows.

Each piece is written twice, in C and in Python. The writer keeps secrets out of what must stay
public, so every program is correct: it should be accepted, exact, and clean under Valgrind.
"""

from random import Random

from support.cases import Case

from fuzz.choices import LINKAGES, ROWS, Code, Program, block, generate_choices, same, spell

WIDTHS = {"unsigned char": 8, "unsigned short": 16, "unsigned": 32, "unsigned long long": 64}

HELPERS = {
    "mix": """$w $mix($w x, $w y) {
  if (x < y) return (X)y - x;
  return x & 1 ? (X)x * 3 + y : x ^ y;
}""",
    "put": """void $put($box *b, $w x) {
  b->data[b->used++ & 3] = x;
  if (b->used == 6) b->used = 0;
}""",
    "sum": """$w $sum(const $w *p, unsigned n) {
  $w total = 0;
  while (n--) total += *p++;
  return total;
}""",
    "find": """unsigned $find(const $w *p, unsigned n, $w x) {
  for (unsigned i = 0; i < n; i++)
    if ((p[i] & 3) == (x & 3)) return i + (p[i] >> 2 & 1) * 8;
  return 77;
}""",
    "order": "void $order($w *x, $w *y) { if (*x > *y) { $w t = *x; *x = *y; *y = t; } }",
}
REFERENCE = """
mix = lambda x, y: y - x if x < y else (x * 3 + y & M if x & 1 else x ^ y)
def put(box, x):
    box[1][box[0] & 3] = x
    box[0] = (box[0] + 1) % 6
def find(p, n, x):
    return next((i + (p[i] >> 2 & 1) * 8 for i in range(n) if p[i] & 3 == x & 3), 77)
def signed(x):
    return x - (x >> BITS - 1 << BITS)
def divide(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) & M
def compare(x, y, n):
    x, y = (b"".join(w.to_bytes(BITS // 8, "little") for w in v)[:n] for v in (x, y))
    return (x > y) - (x < y) + 1
"""


class Writer:
    """a, b and c are secret, and so are the arrays s and t. n, m and the array p are public."""

    def __init__(self, rng):
        self.rng, self.counters = rng, []
        # How many secret conditions, or loops with secret exits, are around.
        self.hidden = 0

    def pick(self, *forms):
        """Each form is its C, its Python, and functions that give its parts."""
        c, python, *parts = self.rng.choice(forms)
        return spell(c, python, *(part() for part in parts))

    def public(self):
        return self.pick(
            *((name, name) for name in ["n", "m", *self.counters]),
            ("p[m & 3]", "p[m & 3]"),
            ("$mix(n, p[1])", "mix(n, p[1])"),
            ("$sum(p, n & 3)", "(sum(p[: n & 3]) & M)"),
            (str(self.rng.randrange(9)),) * 2,
        )

    def input(self):
        """Unlike a variable, it is secret whatever has been assigned."""
        return same(f"s[{self.rng.randrange(4)}]")

    def variable(self):
        return self.pick(
            *((name, name) for name in ["a", "b", "c", "a", "b", "t[2]", "s[1]"]),
            ("t[{} & 7]", "t[{} & 7]", self.public),
            ("t[{} & 7]", "t[{} & 7]", lambda: same(self.rng.choice("abc"))),
        )

    def value(self, depth=2):
        if not depth or self.rng.random() < 0.25:
            return self.public() if self.rng.random() < 0.2 else self.variable()

        def part():
            return self.value(depth - 1)

        def test():
            return self.condition(depth - 1)

        op, by = self.rng.choice("+-*^&|"), self.rng.choice([3, 7, 10, 97])
        return self.pick(
            *[(f"($w)((X){{}} {op} {{}})", f"(({{}} {op} {{}}) & M)", part, part)] * 3,
            ("($w)((X){} << ({} & 7))", "({} << ({} & 7) & M)", part, part),
            ("($w)((X){} >> ({} & 7))", "({} >> ({} & 7))", part, part),
            (f"($w)({{}} / {by})", f"({{}} // {by})", part),
            ("($w)({} % ({} | 1))", "({} % ({} | 1))", part, self.input),
            (
                "($w)(($s){} / ($s)({} & 63 | 2))",
                "divide(signed({}), {} & 63 | 2)",
                part,
                self.input,
            ),
            ("($w)({0} ? {1} : {2})", "({1} if {0} else {2})", test, part, part),
            ("($w)!!{}", "int(bool({}))", test),
            ("$mix({}, {})", "mix({}, {})", part, part),
            ("$table[{} & 15]", "table[{} & 15]", part),
            ("box.data[{} & 3]", "box[1][{} & 3]", part),
            ("$sum(t, {} & 7)", "(sum(t[: {} & 7]) & M)", self.public),
            ("($w)$find(t, {} & 7, {})", "find(t, {} & 7, {})", self.public, part),
            ("($w)__builtin_popcountll({})", "({}).bit_count()", part),
            ("($w)SIGN(__builtin_memcmp(s, t, {} & 3))", "compare(s, t, {} & 3)", self.public),
        )

    def condition(self, depth=1):
        """It always has a secret part."""

        def inner():
            return self.condition(depth - 1)

        def public():
            return spell("({} & 1)", "({} & 1)", self.public())

        def other():
            return self.value(depth)

        test, bit = self.rng.choice(["<", "==", ">="]), 1 << self.rng.randrange(8)
        forms = [
            (f"({{}} & {bit})", f"({{}} & {bit})", self.variable),
            (f"({{}} {test} ($w){{}})", f"({{}} {test} {{}})", self.variable, other),
            ("(($s){} < 0)", "(signed({}) < 0)", self.variable),
        ]
        for c, python in [("({} && {})", "({} and {})"), ("({} || !{})", "({} or not {})")] * depth:
            parts = self.rng.choice([(inner, inner), (public, inner), (inner, public)])
            forms.append((c, python, *parts))
        return self.pick(*forms)

    def simple(self):
        forms = [
            *[("{} = {};", "{} = {}", lambda: same(self.rng.choice("abc")), self.value)] * 4,
            ("t[{} & 7] = {};", "t[{} & 7] = {}", lambda: self.value(1), self.value),
            ("$order(&a, &t[3]);", "a, t[3] = sorted((a, t[3]))"),
            ("__builtin_memcpy(t + 2, s, ({} & 3) * sizeof *s);",
             "t[2 : 2 + ({0} & 3)] = s[: {0} & 3]", self.public),
            ("if (n < 4) b ^= s[n];", "if n < 4: b ^= s[n]"),
        ]  # fmt: skip
        if not self.hidden:
            forms += [
                ("$put(&box, {});", "put(box, {})", self.value),
                ("m += box.used;", "m = m + box[0] & M"),
                ("n = $mix(n, {}) & 7;", "n = mix(n, {}) & 7", self.public),
                ("p[{} & 3] = {};", "p[{} & 3] = {}", self.public, self.public),
                ("m = modfold_declassify({});", "m = {}", self.value),
            ]
        return self.pick(*forms)

    def arm(self, depth, hides):
        self.hidden += hides
        body = [self.statement(depth - 1) for _ in range(self.rng.choice([1, 1, 2]))]
        self.hidden -= hides
        return body

    def loop(self, depth):
        name, exits = f"i{len(self.counters)}", self.rng.random() < 0.5
        bound = spell("({} & 7)", "({} & 7)", self.public())
        self.counters.append(name)
        body = self.arm(depth, exits)
        self.hidden += 1
        if exits:
            last = self.rng.choice([same("break"), same("break"), same("continue")])
            before = [self.simple()] * self.rng.randrange(2)
            tail = block([*before, spell("{};", "{}", last)])
            leave = spell("if ({}) {}", "if {}:{}", self.condition(), tail)
            body.insert(self.rng.randint(0, len(body)), leave)
        self.hidden -= 1
        self.counters.pop()
        start = f"for (unsigned {name} = 0, end = {{}}; {name} < end; {name}++) {{}}"
        return spell(start, f"for {name} in range({{}}):{{}}", bound, block(body))

    def statement(self, depth):
        if not depth:
            return self.simple()

        def arm(hides=True):
            return block(self.arm(depth, hides))

        return self.pick(
            *[("{}", "{}", self.simple)] * 2,
            *[("{}", "{}", lambda: self.loop(depth))] * 2,
            ("if ({}) {}", "if {}:{}", self.condition, arm),
            ("if ({}) {} else {}", "if {}:{}\nelse:{}", self.condition, arm, arm),
            ("if ({} & 2) {}", "if {} & 2:{}", self.public, lambda: arm(False)),
            ("switch ({0} & 3) {{\ncase 0: {1} break;\ncase 1: case 3: {2} break;\n}}",
             "if {0} & 3 == 0:{1}\nelif {0} & 3 != 2:{2}", self.variable, arm, arm),
        )  # fmt: skip


def generate_words(name):
    rng = Random(name)
    word, bits = rng.choice(list(WIDTHS.items()))
    writer, table = Writer(rng), [rng.getrandbits(bits) for _ in range(16)]
    start = Code(
        "$w s[4], p[4], t[8];\n"
        "$w n = modfold_declassify(($w)in->n) & 7, m = modfold_declassify(($w)in->m);\n"
        "for (int i = 0; i < 4; i++) s[i] = in->s >> 64 * i, p[i] = m >> i;\n"
        "for (int i = 0; i < 8; i++) t[i] = s[i / 2] >> i % 2;\n"
        "$w a = s[0], b = s[1], c = s[2];\n"
        "$box box = {};",
        "n, m, s = n & 7, m & M, [s >> 64 * i & M for i in range(4)]\n"
        "p, t = [m >> i for i in range(4)], [s[i // 2] >> i % 2 for i in range(8)]\n"
        "a, b, c, box = s[0], s[1], s[2], [0, [0] * 4]",
    )
    end = Code(
        "out->a = a, out->b = b ^ m, out->c = c ^ $sum(box.data, 4), out->d = $sum(t, 8);",
        "return a, b ^ m, c ^ sum(box[1]) & M, sum(t) & M",
    )
    main = block([start, *(writer.statement(3) for _ in range(rng.choice([1, 2, 3]))), end])
    source = (
        "#define X unsigned long long\n#define SIGN(x) ({ int o = x; (o > 0) - (o < 0) + 1; })\n"
        f"typedef {word} $w;\ntypedef {word.replace('unsigned', 'signed')} $s;\n"
        "typedef struct { $w data[4]; unsigned used; } $box;\n"
        f"static const $w $table[] = {{{', '.join(f'{x}u' for x in table)}}};\n"
        + "".join(f"{rng.choice(LINKAGES)} {text}\n" for text in HELPERS.values())
        + f"void $run($out *out, const $in *in) {main.c}\n"
    )
    scope = {"M": 2**bits - 1, "BITS": bits, "table": table}
    exec(f"{REFERENCE}def run(s, n, m):{main.python}", scope)
    rows = []
    for _ in range(ROWS):
        edges = [0, 1, 2, 2**bits - 1, 2 ** (bits - 1), *(rng.getrandbits(bits) for _ in range(5))]
        secret = sum(rng.choice(edges) << 64 * i for i in range(4))
        given = {"s": secret, "n": rng.getrandbits(8), "m": rng.choice(edges)}
        rows.append((given, dict(zip("abcd", scope["run"](**given), strict=True))))
    return Case(name, source, {"s": 256, "n": 64, "m": 64}, dict.fromkeys("abcd", bits), rows)


def generate_marked(name):
    """One in four is a program over a field."""
    case = generate_choices(name).case if Random(name).random() < 0.25 else generate_words(name)
    source = "#include <modfold.h>\n" + case.source.replace(
        "const $in *in", "MODFOLD_SECRET const $in *in"
    )
    return Program(name, Case(name, source, case.inputs, case.outputs, case.rows))
