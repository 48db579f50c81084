"""Runs of statements that real field code is made of. Each takes a Scope."""

from functools import partial, reduce

from fuzz.expressions import WORD, Address, Byte, Call, Int, Logical, Select, Variable
from fuzz.foreign import SetForeign, foreign_members
from fuzz.scope import Scope
from fuzz.statements import Assign, Copy, Fill, If, Invoke, assign
from fuzz.towers import doubling, extension_product, tower


def operation(scope):
    value = scope.value()
    return [assign(scope.target(), value)]


def operation_on_pointers(scope):
    a, b = scope.rng.choice([(scope.latest, scope.place()), scope.rng.sample(scope.elements, 2)])
    return [scope.field.apply_to(scope.field.random_operation(), scope.target(), a, b)]


def select(scope):
    value = scope.choice(scope.rng.choice([scope.latest, scope.value()]), scope.operand())
    return [assign(scope.target(), value)]


def nested_select(scope):
    value = scope.conditional(scope.rng.choice([1, 2, 2, 3]))
    return [assign(scope.target(), value)]


def chained_correction(scope):
    """Takes 2p, p or nothing from a sum, in one chain of ?: or a nest of them."""
    field, room = scope.field, Int(scope.type.bits + 3, scope.type.signed)
    total, p = scope.variable("sum", room).at(), room(field.modulus)
    start = assign(total, room(scope.latest) + scope.place() + scope.rng.choice([0, scope.place()]))
    once, twice = (total.test(">" if field.slips() else ">=", bound) for bound in (p, p + p))
    spellings = [
        Select(twice, total - (p + p), Select(once, total - p, total)),
        Select(once, Select(twice, total - p - p, total - p), total),
    ]
    return [start, assign(scope.target(), scope.rng.choice(spellings))]


def swap(scope):
    a, b = scope.rng.sample(scope.elements, 2)
    difference = scope.variable("d", scope.type).at()
    other = scope.place() if scope.field.slips() else b
    masked = scope.mask(scope.bit()) & (a ^ other)
    return [assign(difference, masked), assign(a, a ^ difference), assign(b, b ^ difference)]


def loop(scope):
    count = scope.rng.choice([2, scope.small(4), scope.small(4) + 1, scope.small(16)])
    return [scope.loop(count, lambda _: operation(scope) + simple_statements(scope))]


def branch(scope):
    otherwise = scope.rng.choice([operation, lambda _: []])
    return [If(scope.condition(), tuple(simple_statements(scope)), tuple(otherwise(scope)))]


def sum_of_products(scope):
    """Several terms or factors in a wide type, with one reduction at the end."""
    field, terms = scope.field, scope.rng.randint(2, 4)
    if scope.rng.random() < 0.25:
        product = (
            Int(3 * scope.type.bits, scope.type.signed)(scope.latest)
            * scope.place()
            * scope.operand()
        )
        return [assign(scope.target(), field.reduce(product, field.modulus))]
    room = Int(2 * scope.type.bits + (0 if field.slips() else 2), scope.type.signed)
    total = scope.variable("sum", room).at()
    count = scope.rng.choice([2, scope.small(terms) + 1])
    start = assign(total, room(scope.latest) << scope.rng.randrange(4))
    adding = scope.loop(
        count, lambda _: [assign(total, total + room(scope.place()) * scope.operand())]
    )
    return [start, adding, assign(scope.target(), field.reduce(total, field.modulus))]


def dot_product(scope):
    """A loop that adds or subtracts products, and reduces each time."""
    rng, field = scope.rng, scope.field
    total = scope.variable("total", scope.type).at()

    def step(_):
        body = rng.choice([operation, select, lambda _: []])(scope)
        for _ in range(rng.choice([1, 1, 2])):
            product = field.apply(field.mul, scope.place(), scope.operand())
            body.append(
                assign(total, field.apply(rng.choice([field.add, field.sub]), total, product))
            )
        return body + [assign(scope.place(), total)] * field.slips()

    start = assign(total, rng.choice([0, field.reduce(scope.latest, field.modulus)]))
    adding = scope.loop(scope.small(8), step)
    uses = rng.choice([total, scope.combine(total, rng.choice([total, scope.operand()]))])
    return [start, adding, assign(scope.target(), uses)]


def range_check(scope):
    """Statements that run only on a reduced value, or nearly so."""
    rng, x, p = scope.rng, scope.latest, scope.field.modulus
    limit = rng.choice([p, p, p - 1, p >> 1, p + 1 if scope.field.slips() else p])
    passes = x.test(rng.choice(["<=", ">=", "!="]) if scope.field.slips() else "<", limit)
    others = [scope.place().test("<", p), x.test("!=", 0), scope.bit()]
    other = rng.choice(others)
    both = rng.choice([passes & other, Logical("&&", passes, other)])
    either = rng.choice([passes | other, Logical("||", passes, other)])
    condition = rng.choice([passes, both, either])
    return [If(condition, tuple(operation(scope) + loop(scope)), tuple(operation(scope)))]


def quotient(scope):
    if not scope.divides:
        return operation(scope)
    dividend = scope.field.wide(scope.latest) * scope.operand()
    divisor = scope.rng.choice([scope.field.modulus] * 3 + [scope.constant() | 2])
    high = dividend // divisor
    rest = scope.rng.choice([dividend % divisor, dividend - high * divisor])
    return [assign(scope.target(), scope.rng.choice([high, high ^ rest, rest]))]


def halving(scope):
    rng, field, x = scope.rng, scope.field, scope.latest
    room = field.with_room(1 + scope.type.signed)
    odd, p = x & (2 if field.slips() else 1), room(field.modulus)
    spellings = [
        Select(odd.test("!=", 0), (room(x) + p) // 2, room(x) // 2),
        (room(x) + (p & -room(odd))) >> 1 + field.slips(),
        room(x >> 1) + Select(odd.test("==", 0), room(0), (p >> 1) + 1 - field.slips()),
    ]
    return [assign(scope.target(), rng.choice(spellings))]


def plain_operation(scope):
    bits = scope.rng.choice([scope.type.bits, 128, scope.rng.randint(65, scope.field.wide.bits)])
    value = scope.plain(Int(bits, scope.rng.random() < 0.3), scope.rng.randint(1, 2))
    folded = value ^ value >> max(0, bits - scope.type.bits)
    return [assign(scope.target(), folded)]


def members(variable, index=0):
    return [variable.at(index, member) for member in list(range(variable.members)) or [None]]


def constant_table(scope, members, count, foreign):
    rng, initial = scope.rng, []
    reduced = rng.random() < 0.5
    for _ in range(count):
        values = [scope.constant().value for _ in range(members or 1)]
        initial += [value % scope.field.values[0] if reduced else value for value in values]
        initial += [rng.getrandbits(each.type.bits) for each in foreign]
    storage = rng.choice(["static const"] * 3 + ["const", "static"])
    return scope.variable("table", scope.type, storage, members, count, tuple(initial), foreign)


def fill_table(scope, is_mixed=False):
    """A table, and the statements that give it contents."""
    rng, field = scope.rng, scope.field
    shape = {"members": rng.choice([0, 0, 2]), "count": rng.choice([2, 3, 4, 8]), "foreign": ()}
    if is_mixed or rng.random() < 0.15:
        shape["members"] = rng.choice([1, 1, 2])
        shape["foreign"] = scope.foreign(shape["members"])
    if rng.random() < (0.6 if is_mixed else 0.25):
        return constant_table(scope, **shape), []
    table = scope.variable("table", scope.type, rng.choice(["local"] * 4 + ["static", ""]), **shape)
    statements = [assign(place, scope.place()) for place in members(table)]
    statements += scope.write_foreign(table.at(0))
    field.wander()

    def extend(i):
        pairs = zip(members(table, i + 1), members(table, i), strict=True)
        body = [assign(new, scope.combine(old, scope.latest)) for new, old in pairs]
        return body + scope.write_foreign(table.at(i + 1), i)

    statements.append(scope.loop(table.count - 1, extend))
    entry, other = scope.small(table.count), table.count - 1
    edits = [
        Assign(table.at(entry), table.at(other)),
        Copy(table.at(1), table.at(0), rng.randint(1, other)),
        Fill(
            table.at(entry), int(scope.type.bits % 128 == 0 and not table.foreign and field.slips())
        ),
        assign(members(table, entry)[0], scope.operand()),
    ]
    if field.slips():
        statements.append(assign(random_byte(scope, members(table, entry)[0]), scope.word))
    return table, statements + rng.sample(edits, rng.randint(0, 1))


def lookup(scope):
    table, statements = fill_table(scope)
    index = scope.small(table.count)
    statements += scope.read_foreign(table.at(index))
    return statements + [assign(scope.target(), place) for place in members(table, index)]


def walk(scope):
    """Multiplies by the entries of a table in turn, and reads the foreign members beside them."""
    table, statements = fill_table(scope, is_mixed=True)
    rng, field, x = scope.rng, scope.field, scope.latest
    copy = scope.variable(
        "entry", scope.type, rng.choice(["local", "static"]), table.members, foreign=table.foreign
    )

    def step(i):
        body, source, index = [], table, i % table.count
        if rng.random() < 0.3:
            source, entry = copy, table.at(index)
            body.append(rng.choice([Assign(copy.at(), entry), Copy(copy.at(), entry, 1)]))
        body += [assign(x, field.apply(field.mul, x, y)) for y in members(source, index)]
        return body + scope.read_foreign(source.at(index))

    return [*statements, scope.loop(scope.small(8) + 1, step)]


def scan(scope):
    table, statements = fill_table(scope)
    rng, field = scope.rng, scope.field
    wanted = scope.small(table.count + (rng.random() < 0.2))
    found = scope.variable("found", scope.type, members=table.members)

    def visit(i):
        if field.slips():
            hit = rng.choice(
                [(i >> 1).test("==", wanted >> 1), i.test("<=", wanted), (i | 1).test("==", wanted)]
            )
        else:
            hit = rng.choice([i.test("==", wanted), ((i ^ wanted) - 1) >> 31])
        mask, kind = scope.mask(hit), rng.randrange(5)
        return [
            assign(
                r,
                [r | x & mask, r | x & mask, r ^ x & mask, r + (x & mask), r ^ (mask & (r ^ x))][
                    kind
                ],
            )
            for r, x in zip(members(found), members(table, i), strict=True)
        ]

    statements.append(Fill(found.at(), 0))
    if field.slips():
        statements.append(assign(members(found)[0], scope.operand()))
    statements.append(scope.loop(table.count, visit))
    statements += scope.read_foreign(table.at(scope.small(table.count)))
    return (
        statements + [assign(scope.target(), place) for place in members(found)] + operation(scope)
    )


def random_byte(scope, place):
    return Byte(place, WORD(scope.rng.randrange((scope.type.bits - 1) // 8)))


def byte_access(scope):
    source = scope.rng.choice([scope.word, random_byte(scope, scope.latest)])
    return [assign(random_byte(scope, scope.target()), source)]


def inner_scope(scope, elements):
    """The scope of a new function, and the parameters that it needs beside its own."""
    word = Variable("w", WORD)
    inner = Scope(scope.field, elements, word.at(), scope.divides)
    return inner, (word, *scope.field.context), (scope.word, *(p.at() for p in scope.field.context))


def point_function(scope):
    """A function of structs, by value or through pointers that may alias."""
    rng, field = scope.rng, scope.field
    size, by_value = rng.choice([2, 2, 3]), rng.random() < 0.3
    shape = {"members": size, "foreign": scope.foreign(size) if rng.random() < 0.35 else ()}
    storage = "local" if by_value else "pointer"
    r, a = (Variable(name, scope.type, storage, **shape) for name in "ra")
    inner, parameters, arguments = inner_scope(scope, members(r) + members(a))
    body = operation(inner) + simple_statements(inner) + [assign(members(r)[0], inner.latest)]
    pairs = zip(foreign_members(r.at()), foreign_members(a.at()), strict=True)
    body += [SetForeign(new, old + 1) for new, old in pairs if rng.random() < 0.5]
    name = f"point{len(field.functions)}"
    field.define(name, (r, a, *parameters), body, r.at() if by_value else None)

    points = scope.variable("points", scope.type, count=2, **shape)

    def call(_):
        first, second = (points.at(rng.choice([0, 0, 1, scope.small(2)])) for _ in range(2))
        if by_value:
            return [Assign(points.at(0), Call(None, name, (first, second, *arguments)))]
        return [Invoke(Call(None, name, (Address(first), Address(second), *arguments)))]

    statements = [assign(place, scope.operand()) for place in members(points)]
    statements += scope.write_foreign(points.at(0))
    statements.append(
        rng.choice([Assign(points.at(1), points.at(0)), Copy(points.at(1), points.at(0), 1)])
    )
    statements += rng.choice([call(0), call(0) + call(0), [scope.loop(scope.small(4), call)]])
    statements += scope.read_foreign(points.at(scope.small(2)))
    return statements + [assign(scope.target(), place) for place in members(points)[:2]]


def recursion(scope):
    a, b = (Variable(name, scope.type) for name in "ab")
    inner, parameters, arguments = inner_scope(scope, [a.at(), b.at()])
    name = f"recurse{len(scope.field.functions)}"
    deeper = Call(scope.type, name, (inner.value(), inner.place(), inner.word >> 1, *arguments[1:]))
    body = [assign(a.at(), deeper), *scope.rng.choice([[], [assign(a.at(), inner.value())]])]
    scope.field.define(name, (a, b, *parameters), [If(inner.word, tuple(body))], a.at())
    call = Call(scope.type, name, (scope.latest, scope.operand(), scope.small(16), *arguments[1:]))
    return [assign(scope.target(), call)]


def exponentiation(scope):
    """A power with a constant exponent, which is often the one that inverts."""
    rng, field = scope.rng, scope.field
    p = field.values[0]
    long = rng.getrandbits(rng.randint(10, 40))
    exponent = rng.choice([0, 1, long, long | long >> 1 | long >> 2, 2 ** long.bit_length() - 1])
    if field.inverts or (field.bits <= 130 and rng.random() < 0.1):
        exponent = max(0, p - rng.choice([2, 2, 2, 2, 1, 3]))
    length = exponent.bit_length()
    e = Int(length + 8)(exponent)
    r, x = (scope.variable(name, scope.type).at() for name in "rx")

    def times(target, factor):
        if field.uses_macros or rng.random() < 0.8:
            return assign(target, field.apply(field.mul, target, factor))
        return field.apply_to(field.mul, target, target, factor)

    def step(i):
        descending = rng.random() < 0.5
        bit = WORD(e >> (WORD(length - 1) - i if descending else i)) & 1
        product = field.apply(field.mul, r, x)
        multiply = rng.choice([If(bit, (times(r, x),)), assign(r, Select(bit, product, r))])
        body = [times(r, r), multiply] if descending else [multiply, times(x, x)]
        if field.slips():
            body.append(
                rng.choice(
                    [assign(scope.place(), scope.place() ^ r), assign(x, x ^ 1), *operation(scope)]
                )
            )
        return body

    start = [
        assign(x, rng.choice([scope.latest] * 4 + [scope.constant()])),
        assign(r, 2 if field.slips() else 1),
    ]
    raising = scope.loop(length, step)
    uses = rng.choice([[], [], [assign(scope.target(), x)], [times(r, r)], [times(r, x)]])
    return [*start, raising, *uses, assign(scope.target(), r)]


def parallel_products(scope):
    """Enough independent products to fill vector lanes, with other statements among them."""
    rng, field = scope.rng, scope.field
    size = rng.randint(4, 8)
    state, products = (
        [scope.variable(name, scope.type).at() for _ in range(size)] for name in "st"
    )
    start = [assign(x, field.apply(field.add, scope.place(), scope.operand())) for x in state]
    outer, scope.elements, scope.latest = scope.elements, state, state[0]

    def factor():
        summed = field.apply(rng.choice([field.add, field.sub]), *rng.sample(state, 2))
        return rng.choice([summed, scope.operand()])

    def step(_):
        body = rng.choice([swap, select, simple_statements, lambda _: []])(scope)
        body += [
            assign(t, field.apply(field.mul, x, factor()))
            for t, x in zip(products, state, strict=True)
        ]
        for x, t in zip(state, products, strict=True):
            body.append(assign(x, rng.choice([t, field.apply(field.sub, t, scope.place())])))
        return body

    steps = rng.choice([step(0) + step(0), [scope.loop(scope.small(4) + 1, step)]])
    scope.elements = outer
    total = reduce(partial(field.apply, field.add), state)
    return [*start, *steps, assign(scope.target(), total)]


# Idioms and their weights. The simple ones may go inside the others.
SIMPLE = {
    operation: 10,
    operation_on_pointers: 3,
    select: 5,
    nested_select: 4,
    chained_correction: 1,
    swap: 4,
    sum_of_products: 2,
    quotient: 1,
    halving: 1,
    plain_operation: 2,
    byte_access: 0.5,
}
ANY = SIMPLE | {
    loop: 12,
    branch: 3,
    dot_product: 4,
    range_check: 2,
    lookup: 3,
    walk: 4,
    scan: 6,
    point_function: 5,
    recursion: 1.5,
    exponentiation: 2,
    extension_product: 2,
    tower: 1,
    doubling: 1,
}


def random_statements(scope, idioms):
    scope.field.wander()
    return scope.rng.choices(list(idioms), idioms.values())[0](scope)


def simple_statements(scope):
    return random_statements(scope, SIMPLE)
