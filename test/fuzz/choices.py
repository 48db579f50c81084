"""Programs that branch on secrets and index tables with them, as a first draft does.

Each piece is written twice, in C and in Python. All of it is within the rules of
docs/constant-time.md, so a program must be clean under Valgrind as well as exact.
"""

from dataclasses import dataclass
from random import Random
from textwrap import indent
from typing import NamedTuple

from support.cases import Case, slot_bits
from support.edges import edge_value

ROWS = 8
# The modulus, the type of an element and the type of a product.
FIELDS = [
    (3329, "unsigned short", "unsigned"),
    (8380417, "int", "long long"),
    (2013265921, "unsigned", "unsigned long long"),
    (2**61 - 1, "unsigned long long", "U(128)"),
    (2**89 - 1, "U(89)", "U(178)"),
    (2**127 - 1, "U(128)", "U(256)"),
    (2**130 - 5, "U(130)", "U(260)"),
    (3**100 + 2, "U(192)", "U(384)"),
]
LINKAGES = ["static", "static", "[[gnu::noinline]] static", ""]

HELPERS = {
    "add": "$fe $add($fe x, $fe y) { return (($wide)x + y) % $P; }",
    "sub": "$fe $sub($fe x, $fe y) { return (($wide)x + $P - y) % $P; }",
    "mul": "$fe $mul($fe x, $fe y) { return ($wide)x * y % $P; }",
    "swap": "void $swap(int c, $pt *p, $pt *q) { if (c) { $pt t = *p; *p = *q; *q = t; } }",
    "join": """$pt $join($pt p, $pt q) {
  if (p.y == 0) return q;
  if (q.x < p.x) return p;
  return ($pt){$mul(p.x, q.y), $sub(p.y, q.x)};
}""",
    "step": """void $step($pt *r, const $pt *p, const $pt *q) {
  if (p->x == 0) { *r = *q; return; }
  r->x = $mul(p->x, q->x);
  r->y = $add(p->y, q->x);
}""",
    "scale": "void $scale($fe *v, $fe x) { for (int i = 0; i < 2; i++) v[i] = $mul(v[i], x); }",
    "pick": "$fe $pick(const $fe *table, unsigned index) { return table[index]; }",
}
REFERENCE = """
add = lambda x, y: (x + y) % P
sub = lambda x, y: (x - y) % P
mul = lambda x, y: x * y % P
def swap(c, p, q):
    if c:
        p[:], q[:] = q[:], p[:]
def join(p, q):
    return q[:] if p[1] == 0 else p[:] if q[0] < p[0] else [mul(p[0], q[1]), sub(p[1], q[0])]
def step(r, p, q):
    if p[0] == 0:
        r[:] = q
    else:
        r[0] = mul(p[0], q[0])
        r[1] = add(p[1], q[0])
def scale(v, x):
    v[:] = [mul(each, x) for each in v]
"""


class Code(NamedTuple):
    c: str
    python: str


def spell(c, python, *parts):
    return Code(
        c.format(*(part.c for part in parts)), python.format(*(part.python for part in parts))
    )


def same(text):
    return Code(text, text)


def block(statements):
    return Code(
        "{\n" + indent("\n".join(each.c for each in statements), "  ") + "\n}",
        "\n" + indent("\n".join(each.python for each in statements), "    "),
    )


class Writer:
    """`inside` is true in the function that may return early, which has only a, b, c and k."""

    def __init__(self, rng, has_tables):
        self.rng, self.has_tables = rng, has_tables
        self.size = rng.choice([2, 4, 8])
        self.counters, self.inside = [], False

    def digit(self, size):
        rng = self.rng
        place = rng.choice([*self.counters, str(rng.randrange(28))])
        return rng.choice(
            [
                same(f"(k >> {place} & {size - 1})"),
                spell(f"((unsigned){{}} & {size - 1})", f"({{}} & {size - 1})", self.variable()),
            ]
        )

    def variable(self):
        names = [same(name) for name in "abc"]
        if not self.inside:
            names += [Code("p.x", "p[0]"), Code("q.y", "q[1]"), Code("v[1]", "v[1]")]
        return self.rng.choice(names)

    def point(self):
        if self.has_tables and self.rng.random() < 0.3:
            return spell("points[{}]", "points[{}]", self.digit(2))
        return same(self.rng.choice("pq"))

    def comparison(self):
        test = self.rng.choice(["{} < {}", "{} == {}", "{} >= {}"])
        return spell(test, test, self.variable(), self.variable())

    def condition(self, depth=1):
        rng = self.rng
        kind = rng.randrange(6 if depth else 4)
        if kind < 2:
            return self.digit(2)
        if kind == 2:
            return self.comparison()
        if kind == 3:
            return spell("{} == 0", "{} == 0", self.variable())
        words = rng.choice([("({} && {})", "({} and {})"), ("({} || !({}))", "({} or not ({}))")])
        return spell(*words, self.condition(0), self.condition(0))

    def value(self, depth=1):
        rng = self.rng
        kind = rng.randrange(7) if depth else 0
        if kind < 2:
            return self.variable()
        if kind == 2:
            parts = self.condition(), self.value(depth - 1), self.value(depth)
            return spell("({0} ? {1} : {2})", "({1} if {0} else {2})", *parts)
        if kind == 3 and self.has_tables and not self.inside:
            read = rng.choice(["t[{}]", "*(t + {})", "(t + ({} + 1))[-1]", "$pick(t, {})"])
            return spell(read, "t[{}]", self.digit(self.size))
        if kind == 4:
            parts = self.variable(), self.variable()
            return spell("($fe)(($wide){} * {} % $P)", "mul({}, {})", *parts)
        name = rng.choice(["add", "sub", "mul"])
        parts = self.value(depth - 1), self.variable()
        return spell(f"${name}({{}}, {{}})", f"{name}({{}}, {{}})", *parts)

    def assignment(self):
        return spell("{} = {};", "{} = {}", self.variable(), self.value())

    def with_memory(self):
        rng, (p, q) = self.rng, (self.point(), self.point())
        forms = [
            ("{} = {};", "{}[:] = {}", same(rng.choice("pq")), q),
            ("$swap({}, &p, &q);", "swap({}, p, q)", self.condition()),
            ("p = $join({}, {});", "p[:] = join({}, {})", p, q),
            ("$step(&q, &q, &{});", "step(q, q, {})", p),
            ("$scale(v, {});", "scale(v, {})", self.variable()),
            ("a = *({0} ? &p.y : &v[0]);", "a = p[1] if {0} else v[0]", self.condition()),
            ("c = $inner(a, b, c, k);", "c = inner(a, b, c, k)"),
        ]
        if self.has_tables:
            forms += [
                ("t[{}] = {};", "t[{}] = {}", self.digit(self.size), self.variable()),
                ("if ({}) e = &t[{}];", "if {}: e = {}", self.condition(), self.digit(self.size)),
                ("b = *e; *e = {};", "b = t[e]; t[e] = {}", self.variable()),
                ("points[{}] = p;", "points[{}][:] = p", self.digit(2)),
            ]
        return spell(*rng.choice(forms))

    def loop(self, depth):
        name, trips = f"i{len(self.counters)}", self.rng.randint(2, 5)
        self.counters.append(name)
        body = self.statements(depth - 1)
        if self.rng.random() < 0.3:
            body.insert(0, spell("if ({}) continue;", "if {}: continue", self.condition()))
        # An exit is repaired only if it tests a field value.
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            way = same("return b" if self.inside and self.rng.random() < 0.5 else "break")
            leave = spell("if ({}) {};", "if {}: {}", self.comparison(), way)
            body.insert(self.rng.randint(0, len(body)), leave)
        self.counters.pop()
        start = f"for (int {name} = 0; {name} < {trips}; {name}++) {{}}"
        return spell(start, f"for {name} in range({trips}):{{}}", block(body))

    def statement(self, depth):
        rng = self.rng
        kind = rng.randrange(9) if depth else rng.randrange(5, 9)

        def arm():
            return block(self.statements(depth - 1))

        if kind < 2:
            return spell("if ({}) {}", "if {}:{}", self.condition(), arm())
        if kind == 2:
            return spell("if ({}) {} else {}", "if {}:{}\nelse:{}", self.condition(), arm(), arm())
        if kind == 3:
            return spell(
                "switch ({0}) {{\ncase 0: {1} break;\ncase 1: case 3: {2} break;\n}}",
                "if {0} == 0:{1}\nelif {0} != 2:{2}",
                *(self.digit(4), arm(), arm()),
            )
        if kind == 4:
            return self.loop(depth)
        if kind < 7 or (self.inside and self.counters):
            return self.assignment()
        if self.inside:
            return spell("if ({}) return {};", "if {}: return {}", self.condition(), self.value())
        return self.with_memory()

    def statements(self, depth):
        return [self.statement(depth) for _ in range(self.rng.choice([1, 1, 2]))]


@dataclass(frozen=True)
class Program:
    name: str
    case: Case


def main_function(writer):
    entries = ", ".join(["a", "b", "c", "1"][i % 4] for i in range(writer.size))
    start = Code(
        "unsigned k = in->k;\n"
        "$fe x = in->x, y = in->y, a = $mul(x, y), b = $add(a, x), c = $sub(y, a);\n"
        "$pt p = {a, b}, q = {c, a}, points[2] = {q, p};\n"
        f"$fe v[2] = {{b, c}}, t[] = {{{entries}}}, *e = t + 1;",
        "a = mul(x, y); b = add(a, x); c = sub(y, a)\n"
        "p, q, points = [a, b], [c, a], [[c, a], [a, b]]\n"
        f"v, t, e = [b, c], [{entries}], 1",
    )
    body = [writer.statement(2) for _ in range(writer.rng.choice([1, 2, 2, 3]))]
    # The result is written on every path, so this choice may write to it too.
    end = spell(
        "out->a = a; if ({}) out->a = $mul(b, c);\n"
        "out->b = $add($mul(p.x, q.y), $mul(points[1].y, t[1]));\n"
        "out->c = $add($mul(p.y, q.x), $mul(v[0], v[1]));",
        "return (mul(b, c) if {} else a, add(mul(p[0], q[1]), mul(points[1][1], t[1])),\n"
        "    add(mul(p[1], q[0]), mul(v[0], v[1])))",
        writer.condition(),
    )
    return block([start, *body, end])


def generate_choices(name):
    rng = Random(name)
    modulus, element, product = rng.choice(FIELDS)
    bits = modulus.bit_length()
    writer = Writer(rng, has_tables=bits > 64)
    main = main_function(writer)
    writer.inside = True
    inner = block([*writer.statements(2), *writer.statements(1), Code("return a;", "return a")])

    # Another file could change a variable, which makes it a run-time modulus.
    storage = rng.choice(["static constexpr"] * 4 + [""])
    helpers = HELPERS | {"inner": "$fe $inner($fe a, $fe b, $fe c, unsigned k) " + inner.c}
    source = (
        f"typedef {element} $fe;\ntypedef {product} $wide;\ntypedef struct {{ $fe x, y; }} $pt;\n"
        f"{storage} $fe $P = {modulus}uwb;\n"
    )
    for helper, text in helpers.items():
        if helper in ("add", "sub", "mul") or f"${helper}(" in main.c:
            source += f"{rng.choice(LINKAGES)} {text}\n"
    source += f"void $run($out *out, const $in *in) {main.c}\n"

    scope = {"P": modulus}
    functions = f"def inner(a, b, c, k):{inner.python}\ndef run(x, y, k):{main.python}"
    exec(REFERENCE + functions, scope)
    rows = []
    for _ in range(ROWS):
        x, y = (edge_value(rng, bits, modulus) % modulus for _ in "xy")
        given = {"x": x, "y": y, "k": rng.choice([0, 2**32 - 1, *[rng.getrandbits(32)] * 6])}
        rows.append((given, dict(zip("abc", scope["run"](**given), strict=True))))
    slot = slot_bits(bits)
    slots = {"x": slot, "y": slot, "k": 128}, dict.fromkeys("abc", slot)
    return Program(name, Case(name, source, *slots, rows))
