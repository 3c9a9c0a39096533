"""Prints, as JSON, how `meson test` would run the tests of the build tree in the current folder.

It runs in Meson's own Python. Meson's introspection leaves out expected failures, wrappers and the default
test setup, and shows a variable that a test appends to as if the test replaced it.
"""
import json
import os
import pickle
import shlex
import shutil
import sys

from mesonbuild import build


def in_suites(test, patterns):
    for pattern in patterns:
        project, qualified, suite = pattern.partition(':')
        for entry in test.suite:
            its_project, _, its_suite = entry.partition(':')
            if qualified and project in ('', its_project) and suite in ('', its_suite):
                return True
            if not qualified and pattern in (its_project, its_suite):
                return True
    return False


def describe(test, setup):
    env = test.env.get_env(setup.env.get_env(dict(os.environ)) if setup else dict(os.environ))
    command = list(test.fname)
    emulated = test.is_cross_built and test.needs_exe_wrapper
    emulator = test.exe_wrapper.get_command() if test.exe_wrapper and test.exe_wrapper.found() else []
    if emulated and emulator:
        env['MESON_EXE_WRAPPER'] = ' '.join(map(shlex.quote, emulator))
    if command[0].endswith('.jar'):
        command = ['java', '-jar'] + command
    elif emulated and getattr(test, 'cmd_is_exe', True):
        command = emulator + command if emulator else []
    if command:
        command = list(setup and setup.exe_wrapper or []) + command + test.cmd_args
        if os.path.dirname(command[0]):
            command[0] = os.path.join(test.workdir or os.getcwd(), command[0])
        else:
            command[0] = shutil.which(command[0], path=env.get('PATH')) or command[0]
    if test.extra_paths:
        env['PATH'] = os.pathsep.join(test.extra_paths + [env.get('PATH', '')])
    # Meson picks a value at random. A fixed one lets a failure be repeated.
    env['MALLOC_PERTURB_'] = env.get('MALLOC_PERTURB_') or '165'
    env['MESON_TEST_ITERATION'] = '1'
    multiplier = setup.timeout_multiplier if setup and setup.timeout_multiplier is not None else 1
    return {
        'Name': test.name, 'Project': test.project_name, 'Suites': test.suite, 'Depends': test.depends,
        'Command': command, 'Dir': test.workdir,
        'Environment': sorted(name + '=' + value for name, value in env.items() if os.environ.get(name) != value),
        'Unset': sorted(set(os.environ) - set(env)),
        'Seconds': max(test.timeout or 0, 0) * max(multiplier, 0),
        'Protocol': str(test.protocol), 'Parallel': test.is_parallel,
        'ShouldFail': bool(vars(test).get('should_fail') or vars(test).get('expected_fail')),
        'ExitCode': getattr(test, 'expected_exitcode', None) or 0,
        'Excluded': bool(setup) and in_suites(test, setup.exclude_suites),
    }


def main():
    tree = build.load(os.getcwd())
    with open(os.path.join('meson-private', 'meson_test_setup.dat'), 'rb') as file:
        tests = pickle.load(file)
    name = tree.test_setup_default_name
    described = []
    for test in tests:
        setup = name and tree.test_setups.get(name if ':' in name else test.project_name + ':' + name)
        described.append(describe(test, setup))
    json.dump(described, sys.stdout)


main()
