"""`cltop trace`: what another program does on its OpenCL devices."""

import os
import signal
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from typing import NoReturn

import click

from cltop.model import Device, Result, Snapshot

from . import following
from .common import FILE, force_option
from .dashboard import theme_option


@click.command(
    "trace",
    short_help="Show which kernels a program runs, and where its time goes.",
    context_settings={"allow_interspersed_args": False},
)
@following.live_option
@click.option("-o", "--output", type=FILE, metavar="FILE", help="Save the trace as a snapshot.")
@click.option("--timeline", type=FILE, metavar="FILE", help="Save every command, for Perfetto.")
@force_option
@theme_option
@following.program_argument()
def command(
    live: bool, output: str | None, timeline: str | None, force: bool, theme: str, program: tuple[str, ...]
) -> None:
    """Run PROGRAM, then sum up its kernels, transfers, builds and failed calls on standard error.

    The program needs no change, and its children are traced too. Each trace is saved in the history.
    Exits as the program does; with 127 if there is no such program, and 126 if it cannot be run.

    \b
    Examples:
      cltop trace -- clinfo --list
      cltop trace -o run.json --timeline timeline.json -- clinfo --list
    """
    following.refuse_the_impossible(live=live)
    from cltop.trace.launch import Launch

    following.refuse_shared_names({"-o": output, "--timeline": timeline})
    snapshot_file = following.output_file(output, "json", force, program)
    timeline_file = following.output_file(timeline, "timeline", force, program)
    spool = None
    if timeline_file:
        from cltop.trace.timeline import Timeline

        spool = Timeline(timeline_file.path)
    launch = following.started(partial(Launch, program, timeline=spool is not None, own_terminal=live))
    with closing(launch):
        # The rest is imported while the program runs, so that neither its start nor its end waits for that.
        from cltop.trace.run import Tracing

        tracing = Tracing(launch, _measured, spool)
        if live:
            following.watch(tracing, theme)
        from cltop.present.trace import trace_blocks

        for module in ("cltop.present.layout", "cltop.store.history"):
            import_module(module)
        tracing.ended.wait()
        snapshot = tracing.snapshot()
        following.summarise(snapshot, trace_blocks)
        saved = following.save(snapshot, snapshot_file)
        if timeline_file:
            launch.signals.close()  # Ctrl-C may break off a long one
            saved &= following.write(timeline_file, tracing.timeline_pieces(), snapshot)
    _exit_as(launch.process.wait() or (0 if saved else 2))


def _measured(snapshot: Snapshot, device: Device) -> Sequence[Result]:
    from cltop.store.history import load_runs
    from cltop.store.timeline import saved_results

    return [row for _, rows in saved_results(snapshot, device, load_runs()).values() for row in rows]


def _exit_as(returncode: int) -> NoReturn:
    """After a signal, by the same one: a shell breaks off a loop only for a command that died of Ctrl-C."""
    if returncode < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would replace the program's
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -returncode)
    raise SystemExit(returncode if returncode >= 0 else 128 - returncode)
