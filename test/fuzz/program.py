"""Functions and whole programs, and the test case that a program makes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from support.cases import Case

from fuzz.expressions import Call, Expression, Node, Place, Undefined, Variable, require
from fuzz.statements import Fill, block, execute

MAX_CALL_DEPTH = 12


def uses(node):
    """Every variable and call under a node."""
    found, pending = [], [node]
    while pending:
        item = pending.pop()
        if isinstance(item, (Variable, Call)):
            found.append(item)
        if isinstance(item, Node):
            pending += vars(item).values()
        elif isinstance(item, tuple):
            pending += item
    return found


@dataclass(frozen=True)
class Function(Node):
    name: str
    specifiers: str
    parameters: tuple
    body: tuple
    result: Expression | None = None
    attributes: tuple = ()

    @cached_property
    def used(self):
        return uses((self.parameters, self.body, self.result))

    @cached_property
    def variables(self):
        return {item.name: item for item in self.used if isinstance(item, Variable)}

    @cached_property
    def locals(self):
        return [
            v for v in self.variables.values() if v.storage == "local" and v not in self.parameters
        ]

    def signature(self):
        if self.name == "run":
            return "void $run($out *out, const $in *in)"
        returns = (
            "void" if self.result is None else self.result.type or self.result.variable.element_type
        )
        parameters = ", ".join(parameter.declarator() for parameter in self.parameters)
        return f"{self.specifiers} {returns} ${self.name}({parameters})".strip()

    def __str__(self):
        declarations = [declaration(variable) for variable in self.locals]
        ending = [] if self.result is None else [f"return {self.result};"]
        attributes = "".join(f"[[{attribute}]] " for attribute in self.attributes)
        return f"{attributes}{self.signature()} {block([*declarations, *self.body, *ending])}"

    def call(self, caller, arguments):
        frame = caller | {variable.name: variable.allocate() for variable in self.locals}
        frame.update(zip((parameter.name for parameter in self.parameters), arguments, strict=True))
        frame["depth"] += 1
        require(frame["depth"] <= MAX_CALL_DEPTH)
        execute(self.body, frame)
        return self.result and self.result.cells(frame)


def define_struct(variable):
    members = [(index, f"{variable.type} m{index}") for index in range(variable.members)]
    others = [
        (each.position, each.type.declare(f"f{index}"))
        for index, each in enumerate(variable.foreign)
    ]
    text = " ".join(f"{member};" for _, member in sorted(others + members, key=itemgetter(0)))
    typedefs = "".join(each.type.typedef for each in variable.foreign)
    return f"{typedefs}typedef struct {{ {text} }} {variable.element_type};"


def declaration(variable):
    # For `= {}`, Clang 22 clears bytes past the end of some structs of _BitInt.
    if variable.members:
        return f"{variable.declarator()}; __builtin_memset(&{variable}, 0, sizeof {variable});"
    return f"{variable.declarator()} = {{}};"


def initialiser(variable, cells):
    if not variable.members:
        return str(variable.type(cells[0]))
    members = [f".m{i} = {variable.type(cells[i])}" for i in range(variable.members)]
    for i, each in enumerate(variable.foreign):
        members.append(f".f{i} = {each.type.encode(cells[variable.members + i])}")
    return f"{{{', '.join(members)}}}"


def define(variable):
    cells, stride = variable.initial, variable.stride
    values = [initialiser(variable, cells[i : i + stride]) for i in range(0, len(cells), stride)]
    return f"{variable.storage} {variable.declarator()} = {{{', '.join(values)}}};".strip()


@dataclass(frozen=True)
class Program:
    """The last function is `run`. Each row maps the names of the inputs to values.

    The functions named in `library` are defined in a second file.
    """

    name: str
    functions: tuple
    rows: tuple
    library: frozenset = frozenset()

    def reachable(self):
        names = {"run"}
        for function in reversed(self.functions):
            if function.name in names:
                names |= {item.name for item in function.used if isinstance(item, Call)}
        return [function for function in self.functions if function.name in names]

    @cached_property
    def case(self):
        """Rows on which the program is undefined are left out."""
        functions = self.reachable()
        variables = [variable for function in functions for variable in function.variables.values()]
        shared = {v.name: v for v in variables if v.storage not in ("local", "pointer")}
        inputs, outputs = (
            {v.name: v.type.bits for v in shared.values() if v.storage == s} for s in ("in", "out")
        )

        structs = list(dict.fromkeys(define_struct(v) for v in variables if v.members))
        moved = [
            replace(function, specifiers=function.specifiers.removesuffix("static"))
            for function in functions
            if function.name in self.library
        ]
        library = "".join(f"{item}\n" for item in structs + moved) if moved else ""

        lines = structs + [f"{function.signature()};" for function in moved]
        lines += [define(variable) for variable in shared.values() if variable.at_file_scope]
        written = [v for v in shared.values() if v.at_file_scope and not v.initial]
        resets = [Fill(Place(variable, None, None), 0) for variable in written]
        *helpers, run = (function for function in functions if function.name not in self.library)
        lines += map(str, [*helpers, replace(run, body=(*resets, *run.body))])

        rows = []
        for row in self.rows:
            frame = {"depth": 0} | {function.name: function for function in functions}
            frame |= {name: variable.allocate() for name, variable in shared.items()}
            frame |= {name: ([row[name]], 0) for name in inputs}
            with suppress(Undefined):
                run.call(frame, [])
                rows.append(
                    (
                        {name: row[name] for name in inputs},
                        {name: frame[name][0][0] for name in outputs},
                    )
                )
        return Case(self.name, "\n".join(lines) + "\n", inputs, outputs, rows, library)
