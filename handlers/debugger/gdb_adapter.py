# Makes the adapters of GDB 14 to 17 behave as that of GDB 18, and adds the server's own requests to all of them.
# The adapter has a thread for the protocol, and only GDB's own thread may call GDB.
import functools
import importlib
import os
import re
import signal
import threading
import types
import gdb
from gdb.dap import breakpoint, events, frames, launch, state, varref

server = importlib.import_module("gdb.dap.server")  # The package also has a variable of this name.
MAJOR = int(re.search(r"\d+", gdb.VERSION)[0])
CALL_SECONDS = 2  # as direct-call-timeout
commands = server._commands
in_gdb = server.send_gdb_with_response
fork_counters = []


def count_forks():
    for kind in ("fork", "vfork"):
        try:
            gdb.execute("catch " + kind, to_string=True)
        except gdb.error:
            continue
        fork_counters.append(gdb.breakpoints()[-1])
        fork_counters[-1].ignore_count = 2**31 - 1


@server.request("forgemcp/forks", expect_stopped=False)
def forks(**_):
    return {"result": str(sum(counter.hit_count for counter in fork_counters))}


def function_block(block):
    while block is not None and block.function is None:
        block = block.superblock
    return block


def is_entering_line(frame):
    # Whether no earlier instruction of the function belongs to the frame's line. That of an inlined call may.
    here, block = frame.find_sal(), function_block(frame.block())
    pc = block.start
    while pc < frame.pc():
        sal = gdb.find_pc_line(pc)
        if sal.last is None or sal.line == here.line:
            return False
        inner = function_block(gdb.block_for_pc(pc))
        if inner is None or inner.function.name != block.function.name:
            return False
        pc = sal.last + 1
    return pc == frame.pc()


def shape_of(kind):
    kind = kind.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return shape_of(kind.target()) and "array"
    scalars = ("INT", "CHAR", "BOOL", "FLT", "ENUM", "PTR")
    return "scalar" if kind.code in (getattr(gdb, "TYPE_CODE_" + name) for name in scalars) else ""


@server.request("forgemcp/declarations")
def declarations(*, frameId: int, **_):
    decorated = frames.frame_for_id(frameId)
    frame = decorated.inferior_frame()
    source, found = frame.find_sal().symtab.fullname(), []
    for variable in [*(decorated.frame_args() or ()), *(decorated.frame_locals() or ())]:
        symbol = variable.symbol()
        lasts = symbol.is_argument or symbol.addr_class in (gdb.SYMBOL_LOC_STATIC, gdb.SYMBOL_LOC_CONST)
        is_here = symbol.symtab and symbol.symtab.fullname() == source
        line = symbol.line if is_here and not lasts else 0
        found.append({"name": symbol.print_name, "line": line, "shape": shape_of(symbol.type) if line else ""})
    return {"declarations": found, "enteringLine": is_entering_line(frame)}


def set_up_launch(cwd):
    # GDB itself stays out of that folder, where it would take any file of the right name for a missing source.
    gdb.execute("set cwd " + cwd)
    gdb.execute("set solib-search-path " + cwd)
    count_forks()


def start_program(start=commands["launch"], cwd="", **args):
    in_gdb(lambda: set_up_launch(cwd))
    if MAJOR == 14:
        # GDB 14 runs nothing unless it loaded the program itself, which fails for a path with a space.
        start(**args)
        in_gdb(lambda: setattr(launch, "_program", ""))
    elif MAJOR == 15:
        # GDB 15 would run the program at once, before its breakpoints are set.
        commands["configurationDone"] = lambda **_: start(**args)
    else:
        return start(**args)


commands["launch"] = start_program


def open_core(path):
    gdb.execute("core-file " + (re.sub(r"""[\s\\'"]""", r"\\\g<0>", path) if MAJOR >= 16 else path), to_string=True)
    events.inferior_running = False
    server.send_event("stopped", {"reason": "attach", "threadId": gdb.selected_thread().global_num})


def attach(original=commands["attach"], coreFile=None, **args):
    return in_gdb(lambda: open_core(coreFile)) if coreFile else original(**args)


def fetch_page(self, start, count, original=varref.BaseReference.fetch_children):
    left = (self.child_count() or 0) - start
    return original(self, start, min(count or left, left)) if left > 0 else ()


def catch_exception(filterId, **_):
    gdb.execute("catch " + filterId, to_string=True)
    return gdb.breakpoints()[-1]


def list_threads(original, **args):
    return {"threads": sorted(original(**args)["threads"], key=lambda thread: thread["id"])}


frame_threads = {}


def list_frames(original, **args):
    body = original(**args)
    frame_threads.update((frame["id"], args["threadId"]) for frame in body["stackFrames"])
    return body


def in_thread_of_frame(original, **args):
    # An old adapter looks for a frame in whichever thread it was last asked about.
    if args.get("frameId") in frame_threads:
        in_gdb(lambda: state.set_thread(frame_threads[args["frameId"]]))
    return original(**args)


if not hasattr(frames, "thread_ids"):
    commands["stackTrace"] = functools.partial(list_frames, commands["stackTrace"])
    for name in ("scopes", "evaluate", "forgemcp/declarations"):
        commands[name] = functools.partial(in_thread_of_frame, commands[name])
if MAJOR < 18:
    commands["attach"] = attach
if MAJOR < 17:
    varref.BaseReference.fetch_children = fetch_page
    # These are refused while the program runs, though GDB can do them.
    for name in ("threads", "setBreakpoints", "setFunctionBreakpoints", "setExceptionBreakpoints"):
        if commands[name].__code__.co_name == "check":
            commands[name] = commands[name].__wrapped__
    commands["threads"] = functools.partial(list_threads, commands["threads"])
if MAJOR < 16:
    breakpoint._catch_exception = catch_exception


# What follows is for GDB 14 alone.
def describe_breakpoint(bp, original=breakpoint._breakpoint_descriptor):
    return dict(original(bp), verified=not bp.pending)


def report_stop(event):
    if isinstance(event, gdb.SignalEvent):
        if events._expected_stop != events.StopKinds.PAUSE or event.stop_signal not in ("SIGINT", "SIGSTOP"):
            events._expected_stop = types.SimpleNamespace(value="signal")
    events._on_stop(event)


def report_process(_):
    inferior = gdb.selected_inferior()
    if inferior.connection and inferior.connection.type == "native":
        server.send_event("process", {"systemProcessId": inferior.pid})


timers = []


def limit_call(event):
    # A signal makes GDB abandon the call.
    inferior = gdb.selected_inferior()
    if isinstance(event, gdb.InferiorCallPreEvent) and inferior.connection.type == "native":
        timers.append(threading.Timer(CALL_SECONDS, os.kill, (inferior.pid, signal.SIGINT)))
        with gdb.blocked_signals():
            timers[-1].start()
    elif timers:
        timers.pop().cancel()


if MAJOR == 14:
    breakpoint._breakpoint_descriptor = describe_breakpoint
    gdb.events.stop.disconnect(events._on_stop)
    gdb.events.stop.connect(report_stop)
    gdb.events.new_thread.connect(report_process)
    gdb.events.inferior_call.connect(limit_call)
