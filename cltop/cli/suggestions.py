"""The next step for someone who typed a command or an option that cltop does not have."""

import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain, takewhile

import click

from cltop.doctor.apps import APPS
from cltop.suite.catalogue import BY_NAME

# The dashboard's tabs, and what other tools call the same job.
OTHER_NAMES = {
    "": ("dashboard", "overview", "pmon", "processes", "ps", "top", "tui"),
    "--version": ("version",),
    "list": ("devices", "gpus", "ls", "platforms"),
    "info": ("clinfo", "properties", "query", "show"),
    "bench": ("benchmark", "clpeak", "speed", "test"),
    "burn": ("stability", "stress"),
    "monitor": (
        *("dmon", "query-gpu", "log", "sensors", "status", "watch"),
        *("fans", "power", "temperature", "temps"),
    ),
    "trace -- PROGRAM": ("kernels", "profile", "run"),
    "check -- PROGRAM": ("debug",),
    "doctor": ("diagnose", "fix", "test"),
    "diff": ("compare",),
    "report": ("export",),
    "history": ("log", "results", "runs"),
}
# Of clpeak 1, and of clpeak 2.
CLPEAK_FLAGS = {
    "global-bandwidth": ("global-bandwidth", "global-memory-bandwidth"),
    "fp32": ("compute-sp", "single-precision-compute"),
    "fp64": ("compute-dp", "double-precision-compute"),
    "fp16": ("compute-hp", "half-precision-compute"),
    "int32": ("compute-integer", "integer-compute"),
    "int24": ("compute-intfast", "integer-compute-fast"),
    "transfer": ("transfer-bandwidth", "transfer-bandwidth"),
    "latency": ("kernel-latency", "kernel-launch-latency"),
}
# What other tools call an option of ours.
OTHER_OPTIONS = {
    "--device gpu": ("gpu",),
    "--device cpu": ("cpu",),
    "--device PLATFORM:DEVICE": ("p", "platform"),
    **{f"--test {test}": flags for test, flags in CLPEAK_FLAGS.items()},
    "--duration": ("time", "timeout"),
    "--interval": ("delay", "loop", "refresh"),
    "--json": ("raw", "xml"),
}
CLOSE = 0.7  # difflib's own 0.6 takes --grep for --help


def for_command(typed: Sequence[str], context: click.Context, *, may_be_a_program: bool = True) -> str:
    word, *rest = typed
    commands = _commands(context)
    meanings = {name: [f"bench {name}"] for name in BY_NAME} | {name: [f"doctor {name}"] for name in APPS}
    for name in chain(*OTHER_NAMES.values()):
        meanings[name] = [meant for meant, names in OTHER_NAMES.items() if name in names]
    meanings |= {name: [name] for name in (*commands, "help")}
    if may_be_a_program and "--" in rest and not _closest(word.lower(), commands):  # as in perf stat
        return f"To see that program's kernels, run `cltop trace {shlex.join(rest[rest.index('--') :])}`."
    if may_be_a_program and word.lower() not in meanings and shutil.which(word):
        return f"To see that program's kernels, run `cltop trace -- {shlex.join(typed)}`."
    if close := _closest(word.lower(), meanings):
        lines = (_command_line(meant, rest, commands) for meant in meanings[close])
        return f"Did you mean {_listed(lines, 'or')}?"
    return f"The commands are {_listed(commands)}. Without one, cltop opens its dashboard."


def _command_line(meant: str, rest: list[str], commands: Mapping[str, Mapping[str, str]]) -> str:
    """With as much of what was typed after the command as that takes."""
    name = meant.partition(" ")[0]
    taken = commands.get(name, {})
    if "--" in rest:  # what follows that is another program's
        meant = name
    elif "--" not in meant.split():
        rest = list(takewhile(lambda word: word[:1] != "-" or word.partition("=")[0] in taken, rest))
    words = "cltop", meant.removesuffix(" PROGRAM") if rest else meant, shlex.join(rest)
    return f"`{' '.join(filter(None, words))}`"


def for_option(option: str, context: click.Context) -> str:
    own = _options(context.command)
    if (word := option.lstrip("-").lower()) in (values := _values(context.command)):
        return f"Did you mean {values[word]} {word}?"
    for meant, names in OTHER_OPTIONS.items():
        if word in names and meant.split()[0] in own:
            return f"Did you mean {meant}?"
    if close := _closest(option, own):
        return f"Did you mean {close}?"
    root = context.find_root()
    if context is not root:
        if option in _options(root.command):
            return f"It goes before the command: `cltop {option} ... {context.info_name}`."
        return f"`{context.command_path}` takes {_listed(dict.fromkeys(own.values()))}."
    commands = _commands(context)
    if takers := [name for name, options in commands.items() if option in options]:
        meaning = _listed(dict.fromkeys(commands[name][option] for name in takers), "or")
        which = "It" if meaning == option else f"It stands for {meaning}, and"
        other_case = f" Or did you mean {own[option.upper()]}?" if option.upper() in own else ""
        return f"{which} goes after a command: {_listed(takers, 'or')}.{other_case}"
    # As in clinfo -l, or hashcat -b and -I.
    if begun := [f"`cltop {name}`" for name in commands if word and name.startswith(word)]:
        return f"Did you mean {_listed(begun, 'or')}?"
    return for_command([word], context, may_be_a_program=False)


def _commands(context: click.Context) -> dict[str, Mapping[str, str]]:
    """Each with its options."""
    root = context.find_root()
    assert isinstance(root.command, click.Group)
    found = ((name, root.command.get_command(root, name)) for name in root.command.list_commands(root))
    return {name: _options(command) for name, command in found if command}


def _options(command: click.Command) -> Mapping[str, str]:
    """Each spelling, with the longest of the same option."""
    options = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
    return {name: max(each.opts, key=len) for each in options for name in each.opts}


def _values(command: click.Command) -> Mapping[str, str]:
    """Each value that an option offers, with that option."""
    return {
        value: max(each.opts, key=len)
        for each in command.params
        if isinstance(each, click.Option) and isinstance(each.type, click.Choice)
        for value in each.type.choices
    }


def _closest(word: str, known: Iterable[str]) -> str:
    bare = {name.lstrip("-"): name for name in known}
    return next((bare[name] for name in get_close_matches(word.lstrip("-"), bare, 1, CLOSE)), "")


def _listed(words: Iterable[str], joint: str = "and") -> str:
    *most, last = [*words] or ["no option"]
    return f"{', '.join(most)} {joint} {last}" if most else last
