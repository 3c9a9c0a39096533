# Adds the command forgemcp-declarations, which does what the request of that name does in gdb_adapter.py,
# and keeps LLDB 18 away from what crashes it.
import json
import re
import lldb

FRAME_BITS = 19  # lldb-dap's frame ids have the thread's index above these


def forgemcp_is_entering_line(frame):
    # Whether no earlier instruction of the function belongs to the frame's line. That of an inlined call may.
    target, line = frame.GetThread().GetProcess().GetTarget(), frame.GetLineEntry().GetLine()
    pc = frame.GetFunction().GetStartAddress().GetLoadAddress(target)
    while pc < frame.GetPC():
        address = target.ResolveLoadAddress(pc)
        entry = address.GetLineEntry()
        end = entry.GetEndAddress().GetLoadAddress(target)
        if entry.GetLine() == line or end <= pc or address.GetBlock().GetContainingInlinedBlock().IsValid():
            return False
        pc = end
    return pc == frame.GetPC()


def forgemcp_shape_of(kind):
    kind = kind.GetCanonicalType()
    if kind.IsArrayType():
        return forgemcp_shape_of(kind.GetArrayElementType()) and "array"
    scalars = lldb.eTypeClassBuiltin | lldb.eTypeClassEnumeration | lldb.eTypeClassPointer
    return "scalar" if kind.GetTypeClass() & scalars else ""


def forgemcp_declarations(debugger, frame_id, result, _):
    thread, index = divmod(int(frame_id), 1 << FRAME_BITS)
    frame = debugger.GetSelectedTarget().GetProcess().GetThreadByIndexID(thread).GetFrameAtIndex(index)
    source, found = frame.GetLineEntry().GetFileSpec().GetFilename(), []
    for variable in frame.GetVariables(True, True, False, True):
        declared = variable.GetDeclaration()
        is_local = variable.GetValueType() == lldb.eValueTypeVariableLocal
        is_here = declared.GetFileSpec().GetFilename() == source
        line = declared.GetLine() if is_local and is_here else 0
        found.append({"name": variable.GetName() or "", "line": line, "shape": forgemcp_shape_of(variable.GetType())})
    result.AppendMessage(json.dumps({"declarations": found, "enteringLine": forgemcp_is_entering_line(frame)}))


lldb.debugger.HandleCommand("command script add -f forgemcp_declarations forgemcp-declarations")


def forgemcp_skip_asan_report(frame):
    # LLDB 18 crashes as it fetches AddressSanitizer's report, from a breakpoint of its own. Those have negative ids.
    target = frame.GetThread().GetProcess().GetTarget()
    for number in range(1, 16):
        own = target.FindBreakpointByID(-number)
        if any("AsanDie" in (location.GetAddress().GetSymbol().GetName() or "") for location in own):
            own.SetEnabled(False)
    return False


if re.search(r"version 18\.", lldb.debugger.GetVersionString()):
    # By then the sanitizer is loaded.
    start = lldb.debugger.GetDummyTarget().BreakpointCreateByName("__libc_start_main", "libc.so.6")
    start.SetScriptCallbackBody("return forgemcp_skip_asan_report(frame)")
