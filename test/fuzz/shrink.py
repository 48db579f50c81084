"""Makes a failing program as small as it can be while it still fails."""

from dataclasses import fields, replace

from fuzz.expressions import Address, Byte, Constant, Expression, Node
from fuzz.program import Function
from fuzz.statements import For, If, Loop, Statement

# These must stay what they are: somewhere to store, or a call statement's call.
FIXED_FIELDS = {"target", "source", "call"}


def simpler_items(items):
    for index, item in enumerate(items):
        options = [(simpler,) for simpler in simpler_nodes(item)]
        if isinstance(item, Statement):
            bodies = [item.body] if isinstance(item, (For, If, Loop)) else []
            options = [(), *bodies, *options]
        for option in options:
            yield items[:index] + option + items[index + 1 :]


def substitutes(expression):
    """Smaller expressions of the same type."""
    if isinstance(expression, Constant) or expression.type is None:
        return
    parts = [*vars(expression).values(), *getattr(expression, "arguments", ())]
    for part in parts:
        part = part.target if isinstance(part, Address) else part
        if (
            isinstance(part, Expression)
            and part.type == expression.type
            and not isinstance(expression, Byte)
        ):
            yield part
    yield from map(expression.type, (0, 1))


def simpler_nodes(node, fixed=False):
    if isinstance(node, tuple):
        yield from simpler_items(node)
    if not isinstance(node, Node):
        return
    if isinstance(node, Expression) and not fixed:
        yield from substitutes(node)
    if isinstance(node, Function) and node.specifiers != "static" and node.name != "run":
        yield replace(node, specifiers="static")
    if isinstance(node, Function):
        for dropped in node.attributes:
            yield replace(node, attributes=tuple(a for a in node.attributes if a != dropped))
    for name in (field.name for field in fields(node)):
        for simpler in simpler_nodes(getattr(node, name), name in FIXED_FIELDS):
            yield replace(node, **{name: simpler})


def simpler_programs(program):
    """Edits of `run` come before those of helpers, since they can drop whole functions."""
    functions = program.reachable()
    if program.library:
        yield replace(program, library=frozenset())
    for index in reversed(range(len(functions))):
        for simpler in simpler_nodes(functions[index]):
            yield replace(program, functions=(*functions[:index], simpler, *functions[index + 1 :]))


def shrink(program, fails):
    """Greedy: sweeps over the edits, keeping each that still fails, until none does."""
    single_rows = (replace(program, rows=(row,)) for row in program.rows)
    program = next(filter(fails, single_rows), program)
    start = 0
    while True:
        candidates = list(simpler_programs(program))
        order = [*range(start, len(candidates)), *range(min(start, len(candidates)))]
        start = next((index for index in order if fails(candidates[index])), None)
        if start is None:
            return program
        program = candidates[start]
