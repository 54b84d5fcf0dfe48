"""Runs cltop so that it can change no file outside the working directory.

Random keys can spell any path in the export dialog.
"""

import asyncio
import errno
import faulthandler
import gc
import os
import signal
import sys
from pathlib import Path

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Python's audit events, and how many of their first arguments are paths.
CHANGES = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.chmod": 1, "os.rename": 2, "os.link": 2}


def confine(folder):
    def check(event, arguments):
        count = bool(arguments[2] & WRITING) if event == "open" else CHANGES.get(event, 0)
        for path in arguments[:count]:
            if not isinstance(path, int) and path != os.devnull:
                real = Path(os.path.realpath(os.fsdecode(path)))
                if not real.is_relative_to(folder):
                    raise PermissionError(errno.EACCES, "outside the scratch folder", path)

    sys.addaudithook(check)


def quit_through_the_queue():
    """Ctrl+Q drops the waiting input and takes its turn: a stuck queue shows, and a long one does not."""
    os.environ.update(TEXTUAL_FPS="240", ESCDELAY="40")  # as the command sets them before this import
    from cltop.tui.orderly import OrderlyApp

    means_quit = OrderlyApp._means_quit

    def in_turn(app, key):
        while key.key == "ctrl+q" and len(app.held_input) > 1:
            app.held_input.pop()
        return key.key != "ctrl+q" and means_quit(app, key)

    OrderlyApp._means_quit = in_turn


def tell_what_it_awaits(*_):
    """An idle event loop's stack says nothing."""
    for task in asyncio.all_tasks():
        step, places = task.get_coro(), []
        while frame := getattr(step, "cr_frame", None):
            places.append(f"{frame.f_code.co_name}:{frame.f_lineno}")
            step = step.cr_await
        if not any(place.startswith(("_get_message:", "_run_timer:")) for place in places):
            print(task.get_name(), *places, file=sys.__stderr__)
    gc.unfreeze()
    (app,) = (each for each in gc.get_objects() if type(each).__name__ == "Dashboard")
    focus = app.focused and app.focused.ancestors_with_self
    print(f"Screens {app.screen_stack}, focus {focus}, input {app.held_input}", file=sys.__stderr__)


if __name__ == "__main__":
    confine(Path.cwd().resolve())
    signal.signal(signal.SIGUSR1, tell_what_it_awaits)
    faulthandler.register(signal.SIGUSR1, chain=True)  # shows where it hangs
    quit_through_the_queue()
    from cltop.cli.main import main

    main()
