"""Translates fixed-form Fortran to C with f2c, which knows only Fortran 77.

Usage: f2c.py SOURCE [-IDIRECTORY...]          writes C to standard output
       f2c.py --into DIRECTORY SOURCE...       writes a C file for each source
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FIRST_COLUMN, LAST_COLUMN = 6, 72
WIDTH = LAST_COLUMN - FIRST_COLUMN
STRING_OR_COMMENT = re.compile(r"""('[^']*'?|"[^"]*"?)|!.*""")

# Later Fortran that has a plain spelling in Fortran 77.
RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"^recursive\s+", ""),
        (r"^(use\s+\w+|intrinsic\s*(::)?\s*[a-z][\w\s,]*$).*", ""),
        (r"\s*,\s*intent\s*\(\s*\w+\s*\)", ""),
        (r"^(integer|logical|real|double precision|complex|character|external)([^:]*)::", r"\1\2 "),
        (r"^call [isdcz][vm]out\b.*", "continue"),  # ARPACK's tracing, which scipy leaves off
        (r"\bcmplx ?\((.*), ?kind ?= ?kind\(0d0\) ?\)", r"dcmplx(\1)"),
        (r"\bepsilon\(0.0e\+0\)", "2.0**(-23)"),
        (r"\baimag\s*\(", "imag("),
        (r"\bmaxloc\s*\(\s*work\s*\((.+):(.+)\),\s*1\s*\)", r"maxloc(work, \1, \2)"),
    ]
]


@dataclass
class Statement:
    label: str
    text: str


@dataclass
class Loop:
    last_label: str | None
    cycle_label: int
    has_jumps: bool = False


def read_statements(source: Path, includes: list[Path]) -> Iterator[Statement]:
    """Joins continued lines, drops comments and expands INCLUDE."""
    statements: list[Statement] = []
    for raw in source.read_text(encoding="latin-1").splitlines():
        line = raw.expandtabs(FIRST_COLUMN)[:LAST_COLUMN].ljust(LAST_COLUMN)
        if line[0] in "cC*!" or line.lstrip()[:1] in ("", "!") and line[5] != "!":
            continue
        if line[5] in " 0":
            statements.append(Statement(line[:5].strip(), ""))
        joined = statements[-1].text + line[FIRST_COLUMN:]
        statements[-1].text = STRING_OR_COMMENT.sub(lambda match: match[1] or "", joined)
    for statement in statements:
        statement.text = re.sub(r"""('[^']*'|"[^"]*")| +""", lambda match: match[1] or " ", statement.text).strip()
        if include := re.fullmatch(r"(?i)include\s*['\"](.+)['\"]", statement.text):
            paths = (directory / include[1] for directory in [source.parent, *includes])
            yield from read_statements(next(path for path in paths if path.exists()), includes)
        else:
            yield statement


def respell(statements: Iterator[Statement]) -> Iterator[Statement]:
    result_name = function_name = ""
    for statement in statements:
        if header := re.search(r"(?i)function (\w+)\s*\(.*\)( ?result ?\((\w+)\))", statement.text):
            function_name, result_name = header[1], header[3]
            statement.text = statement.text.replace(header[2], "")
        if result_name:
            statement.text = statement.text.replace(result_name, function_name)
        for pattern, replacement in RESPELLINGS:
            statement.text = pattern.sub(replacement, statement.text)
        if fill := re.fullmatch(r"([IR]?WORK)\((\d+):(\d+)\) = 0", statement.text):
            yield from (Statement("", f"{fill[1]}({i}) = 0") for i in range(int(fill[2]), int(fill[3]) + 1))
        elif statement.text:
            yield statement


def lower_jumps(statements: Iterator[Statement]) -> Iterator[Statement]:
    """Turns EXIT and CYCLE into GOTO."""
    loops: list[Loop] = []
    free_label = 90000
    for statement in statements:
        if start := re.match(r"(?i)do\b\s*(\d+)?\s*,?\s*(while\s*\(|\w+\s*=|$)", statement.text):
            free_label += 2
            loops.append(Loop(start[1], free_label))
        if jump := re.fullmatch(r"(?i)(if\s*\(.*\)\s*)?(exit|cycle)", statement.text):
            loops[-1].has_jumps = True
            statement.text = f"{jump[1] or ''}goto {loops[-1].cycle_label + (jump[2].lower() == 'exit')}"
        ended = []
        if re.fullmatch(r"(?i)end\s*do", statement.text):
            ended.append(loops.pop())
        while loops and loops[-1].last_label == statement.label:
            ended.append(loops.pop())
        jumped = [loop for loop in ended if loop.has_jumps]
        yield from (Statement(str(loop.cycle_label), "continue") for loop in jumped)
        yield statement
        yield from (Statement(str(loop.cycle_label + 1), "continue") for loop in jumped)


def write_statements(statements: Iterator[Statement]) -> str:
    return "".join(
        f"{'     $' if start else statement.label.ljust(FIRST_COLUMN)}{statement.text[start : start + WIDTH]}\n"
        for statement in statements
        for start in range(0, len(statement.text), WIDTH)
    )


def match_gfortran(code: str) -> str:
    """Gives f2c's output the names and types that C callers of gfortran's expect."""
    code = code.replace("/* Subroutine */ int", "void").replace("U_fp", "S_fp")
    code = re.sub(r"\b([a-z]\w*_[a-z0-9]+_)_(?=\s*\()", r"\1", code)
    # WebAssembly has no common symbols, which is what a COMMON block is.
    return re.sub(r"(?m)^(\} \w+_);$", r"\1 __attribute__((weak));", code)


def translate(source: Path, includes: list[Path]) -> str:
    fortran = write_statements(lower_jumps(respell(read_statements(source, includes))))
    # MAXLOC is one of ours in ../lapack, by the precision in the routine's name.
    fortran = fortran.replace("maxloc(", "ixmaxd(" if source.name[0] in "dz" else "ixmaxs(")
    command = ["f2c", "-A", "-R", "-a", "-w", "-Nn1604", "-Nx400", "-NC400", "-Nl4000"]
    result = subprocess.run(command, input=fortran, capture_output=True, encoding="latin-1", check=False)
    if result.returncode != 0:
        raise SystemExit(f"{source}: {result.stderr}")
    return match_gfortran(result.stdout)


def main(arguments: list[str]) -> None:
    if arguments[0] == "--into":
        for source in map(Path, arguments[2:]):
            Path(arguments[1], f"{source.stem}.c").write_text(translate(source, []))
    else:
        print(translate(Path(arguments[0]), [Path(flag.removeprefix("-I")) for flag in arguments[1:]]))


if __name__ == "__main__":
    main(sys.argv[1:])
