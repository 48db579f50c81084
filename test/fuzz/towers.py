"""Idioms whose products share reductions or lanes, as in extension fields and point formulas."""

from functools import partial, reduce

from fuzz.expressions import Address, Call, Variable
from fuzz.scope import Scope
from fuzz.statements import Invoke, assign


def bilinear(scope, inputs, count):
    """Statements that add up products of sums in many ways, and the last `count` results."""
    rng, field = scope.rng, scope.field
    body = []

    def named(value):
        place = scope.variable("t", scope.type).at()
        body.append(assign(place, value))
        return place

    def mixed(values):
        return named(field.apply(rng.choice([field.add, field.sub]), *rng.sample(values, 2)))

    factors = [*inputs, mixed(inputs), mixed(inputs)]
    products = rng.choice([2, 3, 5, 10, 14])
    long = [named(field.apply(field.mul, *rng.choices(factors, k=2))) for _ in range(products)]
    for _ in range(products + count):
        long.append(mixed(long + factors * field.slips()))
    for each in rng.sample(long, products):
        long.append(named(field.apply(field.add, long[-count], each)))
    return body, long[-count:]


def extension_product(scope):
    body, results = bilinear(scope, [scope.latest, scope.place(), scope.place()], 2)
    return body + [assign(scope.target(), result) for result in results]


def tower(scope):
    """A short loop calls a function on the coefficients of arrays that may be the same."""
    rng, field = scope.rng, scope.field
    r, a = (Variable(name, scope.type, "pointer", members=2) for name in "ra")
    inner = Scope(field, [r.at(0, 0)], scope.word, scope.divides)
    body, results = bilinear(inner, [x.at(0, k) for x in (r, a) for k in range(2)], 2)
    body += [assign(r.at(0, k), result) for k, result in enumerate(results)]
    name = f"floor{len(field.functions)}"
    field.define(name, (r, a, *field.context), body)

    size = rng.choice([2, 3])
    x, y = (scope.variable("v", scope.type, members=2, count=size) for _ in range(2))
    places = [v.at(i, k) for v in (x, y) for i in range(size) for k in range(2)]

    def call(i):
        other = rng.choice([y.at(i), x.at(i), x.at((i + 1) % size)])
        context = (p.at() for p in field.context)
        return [Invoke(Call(None, name, (Address(x.at(i)), Address(other), *context)))]

    start = [assign(place, scope.operand()) for place in places]
    total = reduce(partial(field.apply, field.sub), places[: 2 * size])
    return [*start, scope.loop(size, call), assign(scope.target(), total)]


def doubling(scope):
    """A loop in which one product could be made in the iteration before."""
    field = scope.field
    x, y, z, zz, yy, m = (scope.variable("c", scope.type).at() for _ in range(6))
    add, sub, mul = (partial(field.apply, each) for each in (field.add, field.sub, field.mul))

    def step(_):
        return [
            assign(zz, mul(z, scope.rng.choice([z, z, y]))),
            assign(yy, mul(y, y)),
            assign(m, mul(sub(x, zz), add(x, zz))),
            assign(z, mul(y, z)),
            assign(y, mul(x, yy)),
            assign(x, sub(mul(m, m), y)),
            assign(y, sub(mul(m, sub(y, x)), mul(yy, yy))),
        ]

    start = [assign(place, mul(scope.place(), scope.place())) for place in (x, y, z)]
    total = add(add(x, y), scope.rng.choice([z, zz]))
    return [*start, scope.loop(scope.small(4) + 1, step), assign(scope.target(), total)]
