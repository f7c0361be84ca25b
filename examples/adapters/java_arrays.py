"""Levels as Java arrays: `static final int[][] LEVEL_1 = {{1, 2}, {2, 1}};`."""

import re


def read(path):
    source = re.sub(r"//.*", "", path.read_text())
    for array in re.finditer(r"int\[\]\[\] (\w+) = (\{.*?\});", source, re.DOTALL):
        rows = [re.findall(r"-?\d+", row) for row in re.findall(r"\{([^{}]*)\}", array[2])]
        line = source.count("\n", 0, array.start()) + 1
        yield {"id": array[1], "board": [list(map(int, row)) for row in rows], "line": line}


def write(path, levels):
    lines = [f"class {path.stem} {{"]
    for level in levels:
        name = f"LEVEL_{level['id']}" if isinstance(level["id"], int) else level["id"]
        rows = ["        {" + ", ".join(map(str, row)) + "}," for row in level["board"]]
        lines += [f"    static final int[][] {name} = {{", *rows, "    };"]
    path.write_text("\n".join([*lines, "}\n"]))
