"""Builds a random program and its inputs from a name."""

from random import Random

from support.cases import slot_bits
from support.edges import edge_value
from support.moduli import random_modulus

from fuzz.boundaries import choose_library, with_attributes
from fuzz.expressions import WORD, Int, Variable
from fuzz.field import Field
from fuzz.idioms import ANY, exponentiation, parallel_products, plain_operation, random_statements
from fuzz.long_modulus import long_modulus
from fuzz.program import Function, Program
from fuzz.scope import Scope
from fuzz.statements import assign
from fuzz.towers import doubling, extension_product
from fuzz.transfers import load, store

ROWS = 16


def random_row(rng, field, names):
    modulus = rng.choice(field.values)
    if field.run_time:
        modulus = random_modulus(rng, rng.choice([field.bits, rng.randint(8, field.bits)]))
    row = {name: edge_value(rng, field.type.bits, modulus) for name in names}
    return row | {"modulus": modulus, "word": rng.getrandbits(32)}


def field_program(rng, strategy, machine, for_lanes):
    """Returns the functions, and the rows of inputs."""
    field = Field(rng, strategy, machine)
    while for_lanes and (field.run_time or not 100 < field.bits <= 530):
        field = Field(rng, strategy, machine)
    slot = Int(slot_bits(field.type.bits))
    names = "abc"[: rng.choice([2, 2, 3])]
    elements = [Variable(letter, field.type).at() for letter in names]
    word = Variable("w", WORD).at()
    scope = Scope(field, elements, word, divides=strategy == "auto")

    body = [assign(word, Variable("word", Int(128), "in").at())]
    if field.run_time:
        body.append(assign(field.run_time.at(), Variable("modulus", slot, "in").at()))
    for element in elements:
        body += load(scope, element, Variable(f"{element}_in", slot, "in").at())
    idioms = {plain_operation: 1} if rng.random() < 0.08 else ANY
    for _ in range(rng.choice([1, 2, 2, 3, 4]) if field.bits <= 530 else 1):
        body += random_statements(scope, idioms)
    if for_lanes:
        body += rng.choice([parallel_products] * 3 + [doubling, extension_product])(scope)
    if field.inverts:
        body += exponentiation(scope)
    for element in elements:
        if element == scope.latest or rng.random() < 0.6:
            body += store(scope, Variable(f"{element}_out", slot, "out").at(), element)
    if scope.tally:
        body.append(assign(Variable("tally", Int(128), "out").at(), scope.tally))

    rows = [random_row(rng, field, [f"{letter}_in" for letter in names]) for _ in range(ROWS)]
    functions = (*field.functions.values(), Function("run", "", (), tuple(body)))
    return with_attributes(field, functions), rows


def generate(name, strategy, machine, for_lanes=False, in_two_files=False):
    rng = Random(name)
    if machine.features and strategy in ("auto", "montgomery") and rng.random() < 0.01:
        functions, rows = long_modulus(rng, machine, ROWS)
    else:
        functions, rows = field_program(rng, strategy, machine, for_lanes)
    library = choose_library(rng, functions[:-1]) if in_two_files else frozenset()
    return Program(name, functions, tuple(rows), library)
