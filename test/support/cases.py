"""C functions with their expected results, batched into one translation unit."""

from dataclasses import dataclass

PRELUDE = """\
#define U(bits) unsigned _BitInt(bits)
#define S(bits) signed _BitInt(bits)
// The i-th least significant byte of an object.
#define BYTE(x, i) ((unsigned char *)&(x))[__BYTE_ORDER__ == 1234 ? (i) : sizeof(x) - 1 - (i)]
"""


def slot_bits(bits):
    """Multiples of 128 bits have no padding, and the same layout, on every target."""
    return -(-bits // 128) * 128


def encode(slots, values, byteorder):
    sizes = {name: slot_bits(bits) for name, bits in slots.items()}
    return b"".join(
        (values[name] % 2**size).to_bytes(size // 8, byteorder) for name, size in sizes.items()
    )


def decode(slots, stream, byteorder):
    return {
        name: int.from_bytes(stream.read(slot_bits(bits) // 8), byteorder)
        for name, bits in slots.items()
    }


def declare(name, slots):
    members = " ".join(f"U({slot_bits(bits)}) {member};" for member, bits in slots.items())
    return f"typedef struct {{ {members} }} {name};\n"


@dataclass(frozen=True)
class Case:
    """`source` defines `void $run($out *out, const $in *in)`; `$` makes a name unique in a batch.

    `inputs` and `outputs` map the members of the two structs to their widths.
    Each row is a pair of dictionaries: the inputs' values and the outputs'.
    `library` is more source, which is compiled as a second file.
    """

    name: str
    source: str
    inputs: dict
    outputs: dict
    rows: list
    library: str = ""


def translation_unit(cases):
    text, table = PRELUDE, ""
    for index, case in enumerate(cases):
        source = declare("$in", case.inputs) + declare("$out", case.outputs) + case.source
        text += f"\n// {case.name}\n" + source.replace("$", f"c{index}_")
        table += f"  {{c{index}_run, sizeof(c{index}_in), sizeof(c{index}_out)}},\n"
    return f"{text}\nconst struct {{ void *run; unsigned in, out; }} Cases[] = {{\n{table}}};\n"


def library_unit(cases):
    sources = (case.library.replace("$", f"c{index}_") for index, case in enumerate(cases))
    return PRELUDE + "".join(sources)


def requests(cases, byteorder):
    """The standard input of Inputs/driver.c."""
    return b"".join(
        index.to_bytes(2, byteorder) + encode(case.inputs, values, byteorder)
        for index, case in enumerate(cases)
        for values, _ in case.rows
    )
