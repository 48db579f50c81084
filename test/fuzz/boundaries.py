"""What sets a program's functions apart: processor features, annotations and files."""

from dataclasses import replace

from fuzz.expressions import Call

VARIABLE_TIME = 'clang::annotate("modfold.variable_time")'
OFF = 'clang::annotate("modfold.off")'
# LLVM's own wide division is slow to compile, so only moduli up to this length are left to it.
MAX_OFF_BITS = 96


def target_attribute(features):
    return f'gnu::target("{features}")'


def with_attributes(field, functions):
    """Most programs get none. In the others, about half of the functions get one of each kind."""
    rng, machine, kinds = field.rng, field.machine, []
    if machine.features and rng.random() < 0.2:
        kinds.append(list(map(target_attribute, machine.features)))
    # Annotated code may call the division routines of the run-time library.
    if machine.has_runtime and rng.random() < 0.15:
        kinds.append([VARIABLE_TIME] + [OFF] * (field.bits <= MAX_OFF_BITS))

    def draw():
        return tuple(rng.choice(kind) for kind in kinds if rng.random() < 0.5)

    return tuple(replace(function, attributes=draw()) for function in functions)


def choose_library(rng, helpers):
    """Names helpers that can move to a second file: they need nothing that stays behind."""
    names = set()
    for helper in helpers:
        callees = {item.name for item in helper.used if isinstance(item, Call)} - {helper.name}
        shares = any(variable.at_file_scope for variable in helper.variables.values())
        if callees <= names and not shares and rng.random() < 0.75:
            names.add(helper.name)
    return frozenset(names)
