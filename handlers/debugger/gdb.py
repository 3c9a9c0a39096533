# Makes GDB's adapter show values as LLDB's does, and read containers a page at
# a time. Left alone it lists every element first, so that one variable that is
# not initialized yet fails a whole scope, or never ends.
import itertools
import json
import os
import re
import gdb
import gdb.printing

MOST = 1000000  # the adapter allocates a slot for each child
UNCOUNTED = 1000  # children read from a container that does not tell its size
LONGEST = 4096  # characters of a text
STRING = r"std::__cxx11::basic_string<(char|wchar_t|char16_t|char32_t), .*>$"
# For each kind of character: how its literals start, its size and its encoding.
CHARACTERS = {
    "char": ("", 1, "utf-8"), "wchar_t": ("L", 4, "utf-32"),
    "char16_t": ("u", 2, "utf-16"), "char32_t": ("U", 4, "utf-32"),
}
make_visualizer = gdb.printing.make_visualizer


def string_text(value):
    # Clang leaves some or all of std::string's members out of the debug information, so go by the layout.
    match = isinstance(value, gdb.Value) and re.match(STRING, value.type.strip_typedefs().tag or "")
    if not match or value.address is None or match[1] == "wchar_t" and os.name == "nt":
        return None
    mark, width, encoding = CHARACTERS[match[1]]
    words = value.address.cast(gdb.lookup_type("char").pointer().pointer())
    data, size = int(words[0]), int(words[1])
    if not data or size >> 40:
        return "<unreadable>"
    raw = bytes(gdb.selected_inferior().read_memory(data, min(size, LONGEST) * width)) if size else b""
    return mark + json.dumps(raw.decode(encoding, "replace"), ensure_ascii=False) + ("..." if size > LONGEST else "")


def absence(value):
    # The adapter shows a struct of which nothing is known as one without members.
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and not kind.fields():
        text = value.format_string(raw=True)
        return text if text.startswith("<") and text != "<No data fields>" else None


class Leaf(gdb.ValuePrinter):
    def __init__(self, text):
        self._text = text

    def to_string(self):
        return self._text


class Container(Leaf):
    def __init__(self, printer, text):
        self._rest, self._read = iter(printer.children()), []
        if hasattr(printer, "display_hint") and printer.display_hint() == "map":
            pairs = zip(self._rest, self._rest)
            self._rest = (("[%s]" % (string_text(key[1]) or key[1]), value[1]) for key, value in pairs)
        size = re.search(r"^std::.* (?:of length|with) (-?\d+)", text)
        if size:
            self._count = max(0, min(int(size[1]), MOST))
            text = "size=" + size[1]
        else:
            self._read = list(itertools.islice(self._rest, UNCOUNTED))
            self._count = len(self._read)
            if re.search(r"^(empty )?std::(__\w+::)?(forward_)?list", text):
                text = "size%s%d" % ("=" if self._count < UNCOUNTED else ">=", self._count)
        super().__init__(text)

    def num_children(self):
        return self._count

    def child(self, index):
        try:
            while len(self._read) <= index:
                self._read.append(next(self._rest))
            name, value = self._read[index]
            return name, gdb.Value(value)
        except Exception:
            return "[%d]" % index, gdb.Value("<unreadable>")

    def children(self):
        return (self.child(i) for i in range(self._count))


def visualize(value):
    try:
        if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            value = value.referenced_value()
        text = string_text(value) or absence(value)
        if text:
            return Leaf(text)
        printer = make_visualizer(value)
        text = printer.to_string() if hasattr(printer, "to_string") else ""
        if not hasattr(printer, "children"):
            return Leaf(value.format_string(max_elements=LONGEST))
        if isinstance(printer, gdb.ValuePrinter) and hasattr(printer, "num_children") and not text:
            return printer
        text = str(text or "")
        if re.match(r"std::(unique|shared|weak)_ptr<", text):
            return visualize(next(iter(printer.children()))[1])
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR:
            return printer
        return Container(printer, text)
    except Exception as error:
        return Leaf("<optimized out>" if "optimized out" in str(error) else "<unreadable>")


gdb.printing.make_visualizer = visualize
