# Mends how LLDB reads some libstdc++ types.
import json
import lldb

LONGEST = 4096


def forgemcp_read(value, address, size, error):
    # Unlike the process, the target also looks in the program's files, for the constants that a core file lacks.
    target = value.GetTarget()
    return target.ReadMemory(target.ResolveLoadAddress(address), size, error) or b""


def forgemcp_c_string(value, _):
    address, raw, error = value.GetValueAsUnsigned(), b"", lldb.SBError()
    if not address:
        return ""
    while b"\0" not in raw and len(raw) < LONGEST:
        # Each piece ends at a multiple of its size, and so within a page.
        piece = forgemcp_read(value, address + len(raw), 256 - (address + len(raw)) % 256, error)
        if not piece:
            break
        raw += piece
    if not raw:
        return "<unreadable>"
    text, end, _ = raw.partition(b"\0")
    return json.dumps(text.decode("utf-8", "replace"), ensure_ascii=False) + ("" if end else "...")


def forgemcp_text(value, data_word, size_word, mark="", width=1, encoding="utf-8"):
    # Clang leaves std::string's members out of the debug information, so go by the layout.
    if value.GetType().IsReferenceType():
        value = value.Dereference()
    process, error = value.GetProcess(), lldb.SBError()
    address, word = value.GetLoadAddress(), process.GetAddressByteSize()
    data = process.ReadPointerFromMemory(address + data_word * word, error)
    size = process.ReadPointerFromMemory(address + size_word * word, error) if error.Success() else 0
    raw = forgemcp_read(value, data, min(size, LONGEST) * width, error) if size else b""
    if error.Fail() or size >> 40 or data_word == 0 and not data:
        return "<unreadable>"
    return mark + json.dumps(raw.decode(encoding, "replace"), ensure_ascii=False) + ("..." if size > LONGEST else "")


def forgemcp_string(value, _):
    return forgemcp_text(value, 0, 1)


def forgemcp_wide(value, _):
    name = value.GetType().GetCanonicalType().GetName()
    if "<char16_t" in name:
        return forgemcp_text(value, 0, 1, "u", 2, "utf-16")
    return forgemcp_text(value, 0, 1, "U" if "<char32_t" in name else "L", 4, "utf-32")


def forgemcp_view(value, _):
    return forgemcp_text(value, 1, 0)


def forgemcp_is_incomplete(kind, _):
    classes = lldb.eTypeClassClass | lldb.eTypeClassStruct | lldb.eTypeClassUnion
    return bool(kind.GetTypeClass() & classes) and not kind.IsTypeComplete()


class forgemcp_checked:
    # With _GLIBCXX_DEBUG a container has the usual one as a base class, and LLDB shows size=0.
    PROVIDERS = {
        "vector": "StdVector", "deque": "StdDeque", "list": "StdList", "forward_list": "StdForwardList",
        "map": "StdMapLike", "multimap": "StdMapLike", "set": "StdMapLike", "multiset": "StdMapLike",
    }

    def __init__(self, value, _):
        self.value, self.provider = value, None

    def update(self):
        from lldb.formatters.cpp import gnu_libstdcpp

        value, self.provider = self.value.GetNonSyntheticValue(), None
        if value.GetType().IsReferenceType() or value.GetType().IsPointerType():
            value = value.Dereference().GetNonSyntheticValue()
        for base in value.GetType().GetCanonicalType().get_bases_array():
            if base.GetName().startswith("std::__cxx1998::"):
                name = base.GetName().split("<")[0].split("::")[-1]
                provider = getattr(gnu_libstdcpp, self.PROVIDERS.get(name, "StdUnorderedMap") + "SynthProvider")
                plain = value.CreateChildAtOffset("plain", base.GetOffsetInBytes(), base.GetType())
                self.provider = provider(plain.GetNonSyntheticValue(), {})
                self.provider.update()
        return False

    def num_children(self):
        return self.provider.num_children() if self.provider else 0

    def has_children(self):
        return True

    def get_child_at_index(self, index):
        return self.provider.get_child_at_index(index)

    def get_child_index(self, name):
        return int(name.strip("[]")) if name.strip("[]").isdigit() else -1


def forgemcp_checked_size(value, _):
    container = forgemcp_checked(value, None)
    try:
        container.update()
        return "size=%d" % container.provider.num_children()
    except Exception:
        return "<unreadable>"


CHECKED = "-x '^std::__debug::(vector|deque|(forward_)?list|(unordered_)?(multi)?(map|set))<.+>$'"
lldb.debugger.HandleCommand("type synthetic add -l forgemcp_checked " + CHECKED)
lldb.debugger.HandleCommand("type summary add -e -F forgemcp_checked_size " + CHECKED)
lldb.debugger.HandleCommand("type summary add -p -s '<incomplete type>' --recognizer-function forgemcp_is_incomplete")
lldb.debugger.HandleCommand(
    "type summary add -p -F forgemcp_wide -x '^std::__cxx11::basic_string<(wchar_t|char16_t|char32_t)(, .*)?>$'")
# LLDB shows a text that it cannot read as "".
lldb.debugger.HandleCommand("type summary add -p -F forgemcp_c_string 'char *' 'const char *'")
lldb.debugger.HandleCommand("type summary add -p -F forgemcp_string -x '^std::__cxx11::(string|basic_string<char(, .*)?>)$'")
lldb.debugger.HandleCommand("type summary add -p -F forgemcp_view -x '^std::basic_string_view<char(, .*)?>$'")

try:
    # GCC leaves out the allocator's template argument, and LLDB then shows size=0.
    from lldb.formatters.cpp.gnu_libstdcpp import StdUnorderedMapSynthProvider as unordered

    unordered.extract_type = lambda self: self.head.GetType().GetCanonicalType().GetTemplateArgumentType(1)
except ImportError:
    pass
