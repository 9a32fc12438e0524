"""Reads and edits the symbol table of a relocatable WebAssembly object.

The format is described in Linking.md of the WebAssembly tool conventions.
"""

from dataclasses import dataclass

CUSTOM_SECTION, TYPE_SECTION, IMPORT_SECTION, FUNCTION_SECTION = 0, 1, 2, 3
COMDATS, SYMBOL_TABLE = 7, 8
FUNCTION_IMPORT, TABLE_IMPORT, GLOBAL_IMPORT = 0, 1, 3
FUNCTION_SYMBOL, DATA_SYMBOL, SECTION_SYMBOL = 0, 1, 3
WEAK, LOCAL, UNDEFINED, EXPORTED, EXPLICIT_NAME = 0x01, 0x02, 0x10, 0x20, 0x40
VALUE_TYPES = {0x7F: "i", 0x7E: "j", 0x7D: "f", 0x7C: "d"}
HEADER = b"\0asm\1\0\0\0"


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def sized(self) -> bytes:
        size = self.number()
        self.at += size
        return self.data[self.at - size : self.at]

    def sections(self) -> list[tuple[int, bytes]]:
        sections = []
        while self.at < len(self.data):
            sections.append((self.number(), self.sized()))
        return sections


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def join_sections(sections: list[tuple[int, bytes]]) -> bytes:
    return b"".join(number(kind) + sized(body) for kind, body in sections)


@dataclass
class Symbol:
    kind: int
    flags: int
    name: str = ""
    index: int = 0
    location: bytes = b""
    #: For a function, its result ("v" for none) and then its parameters, such as "vii".
    signature: str = ""

    @property
    def defined(self) -> bool:
        return not self.flags & UNDEFINED

    @property
    def has_name(self) -> bool:
        return self.kind != SECTION_SYMBOL and (self.defined or bool(self.flags & EXPLICIT_NAME))

    def rename(self, name: str) -> None:
        self.name = name
        if not self.defined:
            self.flags |= EXPLICIT_NAME

    def make_local(self) -> None:
        self.flags = self.flags & ~(WEAK | EXPORTED) | LOCAL

    def encode(self) -> bytes:
        head, name = number(self.kind) + number(self.flags), sized(self.name.encode())
        if self.kind == DATA_SYMBOL:
            return head + name + self.location
        return head + number(self.index) + (name if self.has_name else b"")


class WasmObject:
    def __init__(self, data: bytes) -> None:
        self.sections = Reader(data[len(HEADER) :]).sections()
        self.functions = self._read_functions()
        self.linking_at = next(i for i, (_, body) in enumerate(self.sections) if body.startswith(b"\7linking"))
        linking = Reader(self.sections[self.linking_at][1])
        self.linking_header = sized(linking.sized()) + number(linking.number())
        self.linking = dict(linking.sections())
        table = Reader(self.linking.get(SYMBOL_TABLE, b"\0"))
        self.symbols = [self._read_symbol(table) for _ in range(table.number())]

    def _section(self, wanted: int) -> Reader:
        return Reader(next((body for kind, body in self.sections if kind == wanted), b"\0"))

    def _read_functions(self) -> list[tuple[str, str]]:
        """Lists each function's import name, if it has one, and its signature."""
        types, imports, definitions = map(self._section, (TYPE_SECTION, IMPORT_SECTION, FUNCTION_SECTION))
        signatures = []
        for _ in range(types.number()):
            types.number()
            parameters, results = ("".join(VALUE_TYPES[code] for code in types.sized()) for _ in range(2))
            signatures.append((results or "v") + parameters)
        functions = []
        for _ in range(imports.number()):
            imports.sized()  # the module
            name, kind = imports.sized(), imports.number()
            if kind == FUNCTION_IMPORT:
                functions.append((name.decode(), signatures[imports.number()]))
                continue
            if kind in (TABLE_IMPORT, GLOBAL_IMPORT):
                imports.number()  # the value type
            flags = imports.number()
            for _ in range(0 if kind == GLOBAL_IMPORT else 1 + (flags & 1)):
                imports.number()  # the least and the greatest size
        return functions + [("", signatures[definitions.number()]) for _ in range(definitions.number())]

    def _read_symbol(self, table: Reader) -> Symbol:
        symbol = Symbol(table.number(), table.number())
        if symbol.kind == DATA_SYMBOL:
            symbol.name = table.sized().decode()
            symbol.location = b"".join(number(table.number()) for _ in range(3 if symbol.defined else 0))
            return symbol
        symbol.index = table.number()
        if symbol.kind == FUNCTION_SYMBOL:
            symbol.name, symbol.signature = self.functions[symbol.index]
        if symbol.has_name:
            symbol.name = table.sized().decode()
        return symbol

    def encode(self) -> bytes:
        """Leaves out the comdats, which would merge local symbols of different objects."""
        self.linking[SYMBOL_TABLE] = number(len(self.symbols)) + b"".join(symbol.encode() for symbol in self.symbols)
        self.linking.pop(COMDATS, None)
        self.sections[self.linking_at] = (
            CUSTOM_SECTION,
            self.linking_header + join_sections(list(self.linking.items())),
        )
        return HEADER + join_sections(self.sections)
