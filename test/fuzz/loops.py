"""Builds a random program around the loops that run in vector lanes.

The loops are in `work`, whose three pointers lead into one array, at any distance from each other.
"""

from random import Random

from fuzz.expressions import WORD, Address, Call, Constant, Int, Place, Select, Variable
from fuzz.program import Function, Program
from fuzz.statements import If, Loop, Transfer, assign, packed_bits
from fuzz.words import Ring, random_modulus

ROWS = 12
SLOT = Int(128)
TABLE_SIZE = 128


def pointer(name, element_type):
    return Variable(name, element_type, "pointer")


def element(array, index):
    return Place(array, index, None)


class Work:
    """The body of `work`. It stays within `reach` elements of each pointer if n <= `most`."""

    def __init__(self, rng, ring):
        self.rng, self.ring = rng, ring
        self.reach = self.most = 80 if ring.type.bits > 64 else 160
        self.index = rng.choice([Int(32, True), WORD, Int(64)] * 3 + [Int(8), Int(16)])
        self.i, self.j, self.k, self.half, self.n, self.stride = (
            Variable(name, self.index).at() for name in ("i", "j", "k", "half", "n", "stride")
        )
        self.factor, self.total, self.t, self.u = (
            Variable(name, ring.type).at() for name in ("factor", "total", "t", "u")
        )
        last_type = Int(rng.choice([8, 16, 32, 64])) if rng.random() < 0.15 else ring.type
        self.arrays = [pointer("p", ring.type), pointer("q", ring.type), pointer("r", last_type)]
        entries = tuple(ring.edge_values(ring.constant, TABLE_SIZE))
        self.table = Variable("table", ring.type, "static const", count=TABLE_SIZE, initial=entries)
        self.has_powers_of_two = False
        self.helpers = []
        # Any one oddity may keep a loop scalar, so half of the programs have none.
        self.is_plain = rng.random() < 0.5

    def choose(self, usual, odd):
        return self.rng.choice(
            usual if self.is_plain else usual * (1 + len(odd)) + odd * len(usual)
        )

    def count(self, spread=1):
        """A trip count, for a loop that moves by up to `spread` elements."""
        most = min(self.reach // spread - 3, TABLE_SIZE)
        if self.rng.random() < 0.3:
            return self.index(min(self.rng.choice([4, 8, 16, 32, 64, 3, 19, 37, 75]), most))
        self.most = min(self.most, most)
        return self.n

    def upwards(self, counter, end, body, start=0, step=1):
        return Loop(counter, self.index(start), counter.test("<", end), counter + step, tuple(body))

    def repeat(self, count, body):
        if self.index.signed and self.rng.random() < 0.2:
            return Loop(self.i, count - 1, self.i.test(">=", 0), self.i - 1, tuple(body))
        return self.upwards(self.i, count, body, start=self.rng.choice([0] * 7 + [1]))

    def walk(self):
        """Returns a trip count, and a function that picks an element for iteration i."""
        rng, i = self.rng, self.i
        spread = rng.choice([1] * 6 + [2, 2, 3, 4])
        count = self.count(spread)

        def place():
            if spread > 1:
                odd = [i, i * self.stride, i * self.stride + 1]
                index = self.choose([i * spread + rng.randrange(spread)], odd)
            else:
                index = self.choose([i], [count - 1 - i, i + rng.randint(1, 3), self.index(0)])
            if self.index.bits == 8 and rng.random() < 0.3:
                # This may wrap round in the middle of the loop.
                index += self.stride * 110
            return element(rng.choice(self.arrays), index)

        return count, place

    def value(self, place, depth=None):
        def leaf():
            constant = self.ring.type(self.rng.randrange(self.ring.constant))
            others = [self.factor, self.factor, self.i, constant, element(self.table, self.i)]
            return place() if self.rng.random() < 0.7 else self.rng.choice(others)

        return self.ring.expression(leaf, self.rng.choice([1, 1, 2]) if depth is None else depth)

    def pointwise(self):
        count, place = self.walk()
        first, second = self.value(place), self.value(place, 1)
        is_odd = (self.factor & 1).test("!=", 0)
        usual = [
            [assign(place(), first)],
            [assign(place(), first), assign(place(), second)],
            [assign(self.t, first), assign(place(), second), assign(place(), self.t)],
        ]
        odd = [
            [assign(place(), Select(is_odd, first, second))],
            [If(is_odd, (assign(place(), first),), (assign(place(), second),))],
            [assign(self.total, first), assign(place(), self.total)],
        ]
        return [self.repeat(count, self.choose(usual, odd))]

    def conditional(self):
        """Data decides which elements an iteration reads and writes."""
        rng, t = self.rng, self.t
        count, place = self.walk()
        flag = rng.choice([place(), element(self.arrays[2], self.i), element(self.table, self.i)])
        test = rng.choice(
            [(flag & 1).test("!=", 0), flag.test("<", self.factor), flag.test("!=", 0)]
        )
        first, second = (assign(place(), self.value(place)) for _ in range(2))
        ring, total, x, y = self.ring, self.total, self.value(place, 0), self.value(place, 0)
        steps = [ring.multiply_add(x, y, total), ring.subtract(total, x), ring.multiply(total, x)]
        add, other = (assign(total, rng.choice([*steps, total + x])) for _ in range(2))
        cell = place()
        exchange = assign(self.u, cell), assign(cell, t), assign(t, self.u)
        cases = If(flag.test("==", 1), (first,), (If(flag.test("==", 0), (), (second,)),))
        usual = [
            [If(test, (add,), ())],
            [If(test, (add,), rng.choice([(other,), (first,)]))],
            [If(test, (first, If(place().test("!=", 0), (second,), ())), ())],
            [cases],
            [assign(t, x), If(test, exchange, ()), assign(place(), t)],
            [If(test, (first,), ())],
            [If(test, (first,), (second,))],
            [If(test, (), (first,)), second],
            [assign(t, place()), If(test, (assign(t, self.value(place)),), ()), assign(place(), t)],
        ]
        odd = [
            [If(test, (first, assign(self.total, self.value(place))), ())],
            [If(test, (first,), ()), If(place().test(">", 5), (second,), ())],
        ]
        return [self.repeat(count, self.choose(usual, odd))]

    def delayed(self):
        """An iteration reads what the one or two before it have read or computed."""
        rng, t, u = self.rng, self.t, self.u
        count, place = self.walk()
        store = assign(place(), self.value(lambda: rng.choice([place(), t, u])))
        source = rng.choice([place(), self.value(place), self.value(place), self.i])
        shift = [assign(u, t), assign(t, source)]
        odd = [[*reversed(shift), store], [store, assign(t, u), assign(u, t)]]
        body = self.choose([[store, *shift], [*shift, store], [assign(self.total, t), *shift]], odd)
        return [assign(t, self.factor), assign(u, 1), self.repeat(count, body)]

    def dot_product(self):
        ring, total = self.ring, self.total
        count, place = self.walk()
        x, y = self.value(place, 0), self.value(place, 0)
        if self.rng.random() < 0.2:
            lazy = Variable("lazy", ring.wide).at()
            step = assign(lazy, lazy + ring.multiply(x, y))
            return [self.repeat(count, [step]), assign(total, ring.reduce(lazy))]
        sums = [ring.multiply_add(x, y, total)] * 3 + [ring.subtract(total, ring.multiply(x, y))]
        body = [assign(total, self.rng.choice(sums))]
        if self.rng.random() < 0.25:
            cell = element(self.rng.choice(self.arrays), self.stride)
            return [self.repeat(count, [assign(cell, ring.multiply_add(x, y, ring.enter(cell)))])]
        if self.rng.random() < 0.25:
            body.append(assign(place(), self.rng.choice([total, self.value(place)])))
        return [self.repeat(count, body)]

    def horner(self):
        ring, total = self.ring, self.total
        count, place = self.walk()
        x = self.rng.choice([self.factor] * 3 + [ring.type(self.rng.randrange(ring.constant))])
        x, term = ring.enter(x), self.value(place, self.rng.choice([0, 0, 1]))
        steps = [
            *[ring.multiply_add(total, x, term)] * 3,
            ring.multiply(ring.add(total, term), x),
            ring.subtract(term, ring.multiply(total, x)),
            ring.multiply(total, x),
            *[ring.multiply(total, term)] * 2,
        ]
        return [self.repeat(count, [assign(total, self.rng.choice(steps))])]

    def powers(self):
        """Fills or scales a table, by a running product or from the element before."""
        ring, total, i = self.ring, self.total, self.i
        count, place = self.walk()
        array = self.rng.choice(self.arrays[:2])
        x = ring.enter(self.rng.choice([self.factor, ring.type(self.rng.randrange(ring.constant))]))
        step, store = assign(total, ring.multiply(total, x)), assign(element(array, i), total)
        before = ring.enter(element(self.choose([array], self.arrays), i))
        chained = assign(element(array, i + 1), ring.multiply(before, x))
        scale = assign(element(array, i), ring.multiply(total, self.value(place, 0)))
        chosen = Select(place().test("!=", 0), ring.add(self.t, self.value(place, 0)), self.t)
        if self.rng.random() < 0.15:
            loop = self.repeat(count, [assign(self.t, chosen), step])
            return [
                assign(self.t, 0),
                assign(total, 1),
                loop,
                assign(element(array, self.index(0)), self.t),
            ]
        bodies = [[step, store], [store, step], [chained], [scale, step], [step, scale]]
        start = assign(total, self.rng.choice([1, self.factor]))
        return [start, self.repeat(count, self.rng.choice(bodies))]

    def layer(self, size, half):
        """Butterflies on the elements that are `half` apart."""
        ring, i, j, k, t, u = self.ring, self.i, self.j, self.k, self.t, self.u
        twiddles = self.rng.choice([self.table, self.arrays[1]])
        zeta = Variable("zeta", ring.type).at()
        kind, after = self.rng.random(), []
        if kind < 0.25:
            # The twiddle is a running product, which may go on from group to group.
            index, start, end = i + j, 0, half
            before = self.choose([[assign(zeta, 1)]], [[], [assign(zeta, element(twiddles, i))]])
            after = [assign(zeta, ring.multiply(ring.enter(zeta), ring.enter(self.factor)))]
        elif kind < 0.6:
            before, index = [assign(zeta, element(twiddles, k)), assign(k, k + 1)], j
            start, end = i, i + half
        else:
            before, index, start, end = [], i + j, 0, half
            zeta = element(twiddles, self.rng.choice([j, half + j, j * (size // (half * 2))]))
        low, high = element(self.arrays[0], index), element(self.arrays[0], index + half)
        if self.rng.random() < 0.5:
            first, last = ring.multiply(ring.type(zeta), high), ring.subtract(u, t)
        else:
            first, last = ring.enter(high), ring.multiply(ring.type(zeta), ring.subtract(u, t))
        butterfly = [assign(t, first), assign(u, ring.enter(low))]
        butterfly += [assign(high, last), assign(low, ring.add(u, t)), *after]
        body = (*before, self.upwards(j, end, butterfly, start))
        following = j + half if index is j and self.rng.random() < 0.5 else i + half * 2
        return Loop(i, self.index(0), i.test("<", size), following, body)

    def transform_size(self):
        if self.rng.random() < 0.6:
            return self.index(self.rng.choice([16, 32, 64, 128 if self.reach > 128 else 64]))
        self.has_powers_of_two = True
        return self.n

    def one_layer(self):
        half = self.index(self.rng.choice([1, 2, 2, 3, 4, 8]))
        return [assign(self.k, 0), self.layer(self.transform_size(), half)]

    def transform(self):
        size, half = self.transform_size(), self.half
        body = (self.layer(size, half),)
        downwards = Loop(half, size // 2, half.test(">=", self.rng.randint(1, 2)), half >> 1, body)
        upwards = Loop(half, self.index(1), half.test("<", size), half << 1, body)
        return [assign(self.k, 0), self.rng.choice([downwards, upwards])]

    def rows(self):
        """A short inner loop, whose rows may have gaps between them or share elements."""
        rng, i, j = self.rng, self.i, self.j
        length = self.choose([2, 2, 4], [3, 8])
        pitch = length + self.choose([0], [1, -1, length])
        count = self.count(max(pitch, length) + 1)

        def place():
            odd = [i * pitch + (self.index(length - 1) - j), i, j]
            return element(rng.choice(self.arrays), self.choose([i * pitch + j], odd))

        before = [assign(self.t, element(self.choose([self.table], self.arrays), i))]
        store = assign(place(), self.value(lambda: rng.choice([place(), place(), self.t, j])))
        return [self.repeat(count, [*before, self.upwards(j, length, [store])])]

    def parts(self, divisor):
        """The quotient and the remainder of i, in one of their spellings."""
        i = self.i
        if self.rng.random() < 0.5:
            return i // divisor, i % divisor
        # Unless the divisor is a power of two, these are something else.
        return (i & -divisor) // divisor, i & divisor - 1

    def flat(self):
        """Indices that are made from the parts of the counter."""
        rng, i, count = self.rng, self.i, self.count(3)
        shift = rng.choice([self.index(rng.randint(1, 4)), self.stride])
        divisor = rng.choice([self.index(rng.choice([2, 2, 3, 4, 8])), self.stride + 1])
        high, low = self.parts(divisor)
        if rng.random() < 0.4:
            divisor = self.index(1) << shift
            high, low = i >> shift, i & divisor - 1

        def place():
            usual = [i, high, low, high * divisor * 2 + low]
            odd = [i & self.index(rng.choice([5, 6, 12, 26])), i // 3, (i + 1) % divisor]
            return element(rng.choice(self.arrays), self.choose(usual, odd))

        target = rng.choice([place(), element(self.arrays[2], i), self.total])
        value = self.value(place)
        if target is self.total:
            value = self.ring.add(self.total, value)
        return [self.repeat(count, [assign(target, value)])]

    def wrapping(self):
        """An index wraps round, or a test of the counter changes, on the way."""
        rng, i, count = self.rng, self.i, self.count(2)
        offset = self.stride * rng.choice([1, 9, 120]) + rng.choice([0, 5, 40])
        moved = rng.choice([i + offset, offset + self.index(100) - i])
        period = rng.choice([self.index(rng.choice([16, 19, 32, 64])), self.stride * 16 + 3])
        unsigned = Int(self.index.bits)
        wrapped = rng.choice([unsigned(moved) % unsigned(period), moved & 31])

        def step(index):
            target = rng.choice([element(rng.choice(self.arrays), index), self.total])
            x, y = (self.value(lambda k=k: element(self.arrays[1], k), 0) for k in (i, index))
            return assign(target, self.ring.multiply_add(x, y, self.ring.enter(target)))

        if rng.random() < 0.5:
            return [self.repeat(count, [step(wrapped)])]
        bound = rng.choice([self.n // 2, offset + 20, self.index(rng.choice([0, 37, -1]))])
        test = moved.test(rng.choice(["<", "<=", ">", ">=", "!="]), bound)
        return [self.repeat(count, [If(test, (step(i),), (step(i + 2),))])]

    def flat_transform(self):
        ring, half, j, t, u = self.ring, self.half, self.j, self.t, self.u
        size, (block, offset) = self.transform_size(), self.parts(half)
        low, high = element(self.arrays[0], j), element(self.arrays[0], j + half)
        butterfly = [
            assign(j, block * half * 2 + offset),
            assign(t, ring.multiply(element(self.table, size // (half * 2) + block), high)),
            assign(u, ring.enter(low)),
            assign(high, ring.subtract(u, t)),
            assign(low, ring.add(u, t)),
        ]
        body = (self.upwards(self.i, size // 2, butterfly),)
        return [Loop(half, size // 2, half.test(">=", 1), half >> 1, body)]

    def columns(self):
        """An inner loop that is a sum or a recurrence, for each i on its own."""
        rng, ring, i, j, t = self.rng, self.ring, self.i, self.j, self.t
        count, pitch = self.count(2), rng.choice([1, 3, 8])
        depth = self.stride + rng.randint(0, 2)

        def place():
            index = self.choose([j * pitch + i] * 2 + [i, j], [i * 2, count - i, j * i % 7])
            return element(rng.choice(self.arrays), index)

        x, y = self.value(place, 0), self.value(place, 0)
        step = [assign(t, ring.multiply_add(rng.choice([x, x, t]), y, t))]
        step += self.choose([[]], [[assign(place(), t)], [assign(self.total, t)]])
        first = assign(t, rng.choice([0, ring.enter(element(self.arrays[0], i))]))
        last = assign(element(rng.choice(self.arrays), self.choose([i], [i + 1, i // 2])), t)
        return [self.repeat(count, [first, self.upwards(j, depth, step), last])]

    def extremes(self):
        """Something other than a sum is gathered from the results."""
        total, t = self.total, self.t
        count, place = self.walk()
        most, least = Select(t.test(">", total), t, total), Select(t.test("<", total), t, total)
        usual = [total | t, total ^ t, total & t, most, least, t]
        odd = [t - total, total >> 1 ^ t, total | t ^ total]
        body = [assign(t, self.value(place)), assign(total, self.choose(usual, odd))]
        return [self.repeat(count, body + self.rng.choice([[], [assign(place(), t)]]))]

    def hashes(self):
        """Each iteration calls a function that has a local array, and rounds."""
        rng, ring, i, j, k = self.rng, self.ring, self.i, self.j, self.k
        if not isinstance(ring.modulus, Constant) or self.helpers:
            return self.columns()
        width = rng.choice([2, 4, 4, 8, 8])
        state, shared = Variable("state", ring.type, count=width), pointer("s", ring.type)
        source, target = pointer("source", ring.type), pointer("target", ring.type)

        def word():
            return rng.choice(
                [element(shared, j + rng.randrange(width) & width - 1)] * 4 + [constant]
            )

        constant = element(self.table, k * width + j)
        box = ring.multiply(ring.multiply(word(), word()), ring.expression(word, 2))
        mix = self.upwards(j, width, [assign(element(shared, j), box)])
        rounds = self.upwards(k, rng.choice([1, 3, 9]), [mix])
        digest = (
            self.upwards(j, width, [assign(state.at(j), ring.enter(element(source, j)))]),
            assign(self.t, Call(ring.type, "permute", (Address(state.at()),))),
            self.upwards(j, rng.choice([1, width]), [assign(element(target, j), state.at(j))]),
        )
        self.helpers = [
            Function("permute", rng.choice(["", "", "static"]), (shared,), (rounds,), shared.at()),
            Function("digest", rng.choice(["", "static"]), (target, source), digest, self.t),
        ]
        ends = tuple(Address(element(rng.choice(self.arrays[:2]), i * width)) for _ in range(2))
        result = self.choose([self.u], [self.total])
        return [self.repeat(self.count(width), [assign(result, Call(ring.type, "digest", ends))])]

    def body(self):
        kinds = [self.pointwise, self.pointwise, self.dot_product, self.horner, self.rows]
        kinds += [self.powers, self.one_layer, self.transform, self.flat, self.flat_transform]
        kinds += [self.wrapping, self.columns, self.extremes, self.hashes, self.conditional]
        kinds += [self.delayed]
        starts = [0, self.ring.enter(self.factor)]
        body = [assign(self.total, self.rng.choice(starts))]
        for _ in range(self.rng.choice([1, 1, 1, 2])):
            body += self.rng.choice(kinds)()
        return tuple(body)


def given(name, value_type):
    return value_type(Variable(name, Int(max(value_type.bits, SLOT.bits)), "in").at())


def pass_modulus(rng, ring, pool):
    """Sets `ring.modulus`. Returns the parameters and arguments that carry it, and its setup."""
    kind = rng.choice(["constant"] * 7 + ["value", "value", "struct", "pool"])
    modulus = given("modulus", ring.type)
    if kind == "constant":
        return (), (), ()
    if kind == "value":
        ring.modulus = Variable("m", ring.type).at()
        return (ring.modulus.variable,), (modulus,), ()
    if kind == "struct":
        home = Variable("context", ring.type, members=2)
        ring.modulus = Variable("m", ring.type, "pointer", members=2).at(0, 1)
        return (ring.modulus.variable,), (Address(home.at()),), (assign(home.at(0, 1), modulus),)
    # The loop's stores may overwrite this one.
    home, ring.modulus = pool.at(given("modulus_at", WORD)), pointer("m", ring.type).at()
    return (ring.modulus.variable,), (Address(home),), (assign(home, modulus),)


def random_offsets(rng, reach):
    """Where the three pointers start: apart, equal, or close."""
    offsets = rng.sample([0, reach, 2 * reach], 3)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        moved, anchor = rng.sample(range(3), 2)
        distance = rng.choice([0, 0, 1, -1, rng.randint(-9, 9), rng.randint(-reach, reach)])
        offsets[moved] = min(max(offsets[anchor] + distance, 0), 2 * reach)
    return offsets


def random_row(rng, work, pools, is_constant):
    ring = work.ring
    modulus = ring.constant if is_constant else random_modulus(rng, ring.modulus_bits)
    lengths = [rng.randint(0, work.most)] * 4 + [work.most, rng.randint(0, 2)]
    if work.has_powers_of_two or rng.random() < 0.2:
        lengths = [2**power for power in range(work.most.bit_length())][-5:]
    row = dict(zip(("p_at", "q_at", "r_at"), random_offsets(rng, work.reach), strict=True))
    for pool in pools:
        values, bits = ring.edge_values(modulus, pool.count), packed_bits(pool)
        row[f"{pool.name}_in"] = sum(value % 2**bits << bits * i for i, value in enumerate(values))
    factor = ring.edge_values(modulus, 1)[0] % 2**ring.type.bits
    if rng.random() < 0.15:
        modulus = rng.choice([0, 1, -1, -modulus]) % 2**ring.type.bits
    return row | {
        "modulus": modulus,
        "modulus_at": rng.randrange(3 * work.reach),
        "factor_in": factor,
        "length": rng.choice(lengths),
        "step": rng.choice([0, 1, 2, 2]),
    }


def transfers(pools, direction):
    def slot(pool):
        return Variable(f"{pool.name}_{direction}", Int(pool.count * packed_bits(pool)), direction)

    return [Transfer(pool, slot(pool)) for pool in pools]


def generate_loops(name):
    rng = Random(name)
    ring = Ring(rng)
    work = Work(rng, ring)
    pools = {
        array.type: Variable(
            f"pool{array.type.bits}{'s' * array.type.signed}", array.type, count=3 * work.reach
        )
        for array in work.arrays
    }
    parameters, arguments, setup = pass_modulus(rng, ring, pools[ring.type])
    is_constant = not parameters

    are_fixed = rng.random() < 0.15
    for array, offset in zip(work.arrays, random_offsets(rng, work.reach), strict=True):
        start = offset if are_fixed else given(f"{array.name}_at", WORD)
        parameters += (array,)
        arguments += (Address(pools[array.type].at(start)),)
    for parameter, source in (work.n, "length"), (work.stride, "step"), (work.factor, "factor_in"):
        parameters += (parameter.variable,)
        arguments += (given(source, parameter.type),)

    specifiers = "static" if are_fixed or rng.random() < 0.1 else "__attribute__((noinline))"
    callee = Function("work", specifiers, parameters, work.body(), work.total)
    result = Variable("result", Int(max(packed_bits(work.table), SLOT.bits)), "out").at()
    call = assign(result, Call(ring.type, "work", arguments))
    body = (*transfers(pools.values(), "in"), *setup, call, *transfers(pools.values(), "out"))
    rows = tuple(random_row(rng, work, pools.values(), is_constant) for _ in range(ROWS))
    return Program(name, (*work.helpers, callee, Function("run", "", (), body)), rows)
