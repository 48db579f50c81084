"""Programs that pass residues of a very long constant modulus between processor features.

Above 1,088 bits the kernels are loops, and Montgomery's R may depend on a function's features.
"""

from support.cases import slot_bits
from support.edges import edge_value
from support.moduli import random_modulus

from fuzz.boundaries import target_attribute
from fuzz.expressions import WORD, Address, Call, Int, Variable
from fuzz.field import SPECIFIERS
from fuzz.program import Function
from fuzz.statements import For, Invoke, assign


def long_modulus(rng, machine, count):
    """Returns the functions, and `count` rows of inputs."""
    bits = rng.randint(1089, 1400)
    p = random_modulus(rng, bits, "montgomery")
    element, slot = Int(bits + rng.choice([0, -bits % 64])), Int(slot_bits(bits))
    x, n, i = Variable("x", element), Variable("n", WORD), Variable("i", WORD)

    def square(place):
        return assign(place, Int(2 * element.bits)(place) * place % p)

    def attributes(chance):
        return (target_attribute(rng.choice(machine.features)),) * (rng.random() < chance)

    on_pointer = rng.random() < 0.3
    parameter = Variable("r", element, "pointer") if on_pointer else x
    body = (For(i, n.at(), (square(parameter.at()),)),)
    result = None if on_pointer else x.at()
    helper = Function(
        "squares", rng.choice(SPECIFIERS), (parameter, n), body, result, attributes(0.8)
    )

    times = WORD(Variable("word", Int(128), "in").at()) % 4
    if on_pointer:
        call = Invoke(Call(None, helper.name, (Address(x.at()), times)))
    else:
        call = assign(x.at(), Call(element, helper.name, (x.at(), times)))
    body = (
        assign(x.at(), Variable("x_in", slot, "in").at()),
        square(x.at()),
        call,
        square(x.at()),
        assign(Variable("x_out", slot, "out").at(), x.at()),
    )
    rows = [{"x_in": edge_value(rng, bits, p), "word": rng.getrandbits(32)} for _ in range(count)]
    return (helper, Function("run", "", (), body, attributes=attributes(0.6))), rows
