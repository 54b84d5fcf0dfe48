"""The dashboard: composes the tree and the tabs, and routes the keys."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from textual import events
from textual.actions import parse
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingsMap, BindingType
from textual.containers import Horizontal, Vertical
from textual.dom import DOMNode
from textual.notifications import Notify
from textual.screen import Screen
from textual.widget import MountError

from cltop.machine.base import Machine
from cltop.model import Snapshot
from cltop.text import plain
from cltop.tui.background import BackgroundWork
from cltop.tui.keys import explained_keys
from cltop.tui.orderly import OrderlyApp
from cltop.tui.source import Source
from cltop.tui.state import State
from cltop.tui.tabs.base import BaseTab, SheetTab
from cltop.tui.themes import DARK, LIGHT
from cltop.tui.widgets.bars import KeyBar, TabBar
from cltop.tui.widgets.device_tree import DeviceTree
from cltop.tui.widgets.run_strip import RunStrip
from cltop.tui.widgets.sheet import Sheet

if TYPE_CHECKING:
    from cltop.trace.run import Tracing
    from cltop.tui.tabs.benchmark import BenchmarkTab
    from cltop.tui.tabs.compare import CompareTab
    from cltop.tui.tabs.info import InfoTab

# Each tab, with the modules in tabs/ that `v` goes through.
VIEWS = {
    "info": ("info",),
    "benchmark": ("benchmark", "pipeline", "burn"),
    "monitor": ("monitor",),
    "doctor": ("doctor",),
    "compare": ("compare",),
    "kernels": ("kernels",),
}
PURPOSES = {
    "info": "All devices at a glance, or one device's properties",
    "benchmark": "Is it fast, worth using for photos, and stable?",
    "monitor": "Load, memory, heat and power over the last minutes",
    "doctor": "What is wrong with OpenCL here, and how to fix it",
    "compare": "Against a past run, a file, or another device",
    "kernels": "Where a traced program spends its time",
}
PREPARE_SECONDS = 1.0  # by then the drivers have had the processor for listing their devices
MOST_TOASTS = 3
MOVING_KEYS = {"escape", "enter", "up", "down", "left", "right"}  # at the end of their way, no slip
MOST_THREADS = 4096  # every machine keeps some for good, so asyncio's handful would run out


def _is_only_a_trace(snapshot: Snapshot) -> bool:
    """A log with more in it, such as darktable's verdicts, opens as any other file."""
    devices = snapshot.devices
    has_more = any(device.results or device.verdicts for device in devices)
    return bool(snapshot.traced) or (any(device.trace for device in devices) and not has_more)


class Backdrop(Screen[None]):
    BLANK = True  # the panes cover it, yet Textual would paint it line by line

    @property
    def _binding_chain(self) -> list[tuple[DOMNode, BindingsMap]]:
        """The open tab's keys work from the tree too."""
        chain, tab = super()._binding_chain, cast("Dashboard", self.app).tab
        if tab and not tab.has_focus_within:
            chain.insert(-2, (tab, tab._bindings))
        return chain

    def update_classes(self, *arguments: Any, **options: Any) -> Self:
        """Refits the tab to a new size class: it is not painted, so Textual tells it of no resize.

        Not through this screen's queue: two resizes that are kept from merging there repeat for ever.
        """
        before = self.classes
        super().update_classes(*arguments, **options)
        if self.classes != before and (tab := cast("Dashboard", self.app).tab):
            self.app.call_later(tab.show)
        return self


class Dashboard(OrderlyApp):
    TITLE = "cltop"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "DeviceTree, Page"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (100, "medium"), (140, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (36, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(digit), f"open_tab('{name}')", name.title(), False, tooltip=PURPOSES[name])
            for digit, name in enumerate(VIEWS, 1)
        ),
        Binding("escape", "cancel", "Cancel", tooltip="Stop measuring; what has finished is saved"),
        Binding("b", "run", "Run", tooltip="Measure the selected devices"),
        Binding(
            "t", "choose", "Tests", False, tooltip="Choose what to measure, on which devices, and how long"
        ),
        Binding("v", "next_view", "View", tooltip="Show the speed tests, the photo test or the burn-in"),
        Binding("p", "properties", "Properties", False, tooltip="All that a device's driver says about it"),
        Binding("slash", "filter", "Filter", False, tooltip="Find a property by its name or value"),
        Binding("s", "switch", "Switch", tooltip="Go to the next machine or file"),
        Binding("o", "open", "Open", tooltip="Read output of clinfo, clpeak or darktable; or paste it"),
        Binding("e", "export", "Export", tooltip="Write what is known to a JSON, CSV or Markdown file"),
        Binding("r", "probe", "Refresh", tooltip="Look again for devices, and for runs saved meanwhile"),
        Binding("d", "toggle_theme", "Dark or light", False, tooltip="Change the colours"),
        Binding("ctrl+p", "command_palette", "", False, priority=True, tooltip="Find a command by typing"),
        Binding("ctrl+z", "suspend_process", "", False, priority=True, tooltip="Suspend, until `fg`"),
        Binding("question_mark", "help", "Help", tooltip="List every key"),
        Binding("q", "quit", "Quit", tooltip="Leave; what a run has finished is saved"),
        Binding("ctrl+c", "quit", "", False, priority=True, tooltip="Leave, even from a dialog"),
        Binding("f10", "quit", show=False),  # the function keys are htop's
        Binding("f1", "help", show=False),
        Binding("f2", "command_palette", show=False),
        Binding("f3,f4", "filter", show=False),
    ]

    def __init__(
        self,
        machines: Sequence[Machine],
        files: Sequence[tuple[str, Sequence[Snapshot]]] = (),
        *,
        light: bool = False,
        tracing: "Tracing | None" = None,
    ) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = (LIGHT if light else DARK).name
        self.animation_level = "none"
        self.state = State(machines, self)
        self._files = [source for file in files for source in self.state.open(*file)]
        if tracing:
            self._files.append(self.state.follow(tracing))
        self.tab: BaseTab | None = None
        self._panes: dict[str, BaseTab] = {}
        self._last_views: dict[Source | None, dict[str, str]] = {}
        self._tree = DeviceTree(self.state)
        self._strip = RunStrip(self.state)
        self._tab_bar = TabBar()
        self._key_bar = KeyBar()
        self._tab_area = Vertical()
        self._outdated: set[Source] = set()
        self._pastes = 0
        self.bugs: list[Exception] = []

    @property
    def _views(self) -> dict[str, str]:
        """The view that each tab showed last. Live machines share theirs; each file has its own."""
        source = self.state.source
        return self._last_views.setdefault(None if source.live else source, {})

    def get_default_screen(self) -> Backdrop:
        return Backdrop(id="_default")

    def compose(self) -> ComposeResult:
        yield self._tab_bar
        yield Horizontal(self._tree, self._tab_area, id="panes")
        yield self._strip
        yield self._key_bar

    def on_mount(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        self._tree.redraw()
        self._show_tab()
        # The first frame comes before any driver is touched. Through the app's own queue, so that
        # it cannot overtake a key pressed at the first frame.
        self.call_after_refresh(self.call_later, self._start)
        self.set_timer(PREPARE_SECONDS, lambda: self.run_worker(self._prepare_tabs))  # type: ignore[arg-type]

    async def _start(self) -> None:
        for source in self.state.sources:
            if source.machine.host or not self._files:  # a file needs no driver
                source.start()
        await self._show_opened(self._files)

    def notify(self, message: str, **options: Any) -> None:
        """Toasts quote drivers and files, so they never read markup."""
        options["markup"] = False
        super().notify(message, **options)

    def on_notify(self, event: Notify) -> None:
        """Makes room before Textual adds it: a pile of toasts covers the screen and slows every frame."""
        others = [toast for toast in self._notifications if toast.message != event.notification.message]
        kept = others[1 - MOST_TOASTS :]
        for toast in list(self._notifications):
            if toast not in kept:
                self._unnotify(toast, refresh=False)

    def on_background_work_broke(self, event: BackgroundWork.Broke) -> None:
        self.bugs.append(event.error)
        words = plain(f"{event.error!r}. Its traceback is printed when you quit.")
        self.notify(words, title="A bug in cltop", severity="error", timeout=20)

    def _handle_exception(self, error: Exception) -> None:
        """A tab may be in the making when the user quits, and Textual then refuses it its place."""
        if self._tab_area.is_attached or not isinstance(error, MountError):
            super()._handle_exception(error)

    def _fatal_error(self) -> None:
        """The command reports it as any bug. Textual would print every local variable, files' texts too."""
        self.bugs[:0] = [self._exception] if self._exception else []
        self.panic()

    def on_source_changed(self, event: Source.Changed) -> None:
        if not event.readings_only:
            if not self._outdated:  # a cancel settles dozens of rows at once; they are drawn together
                self.call_later(self._redraw)
            self._outdated.add(event.source)
        elif event.source is self.state.source and self.tab:
            self._strip.show()
            self.tab.sampled()

    async def _redraw(self) -> None:
        outdated, self._outdated = self._outdated, set()
        self._tree.redraw()
        if self.tab and self.tab is not self._panes.get(self._views.get(self.tab.TAB, "")):
            await self.action_open_tab(self.tab.TAB)
        if self.state.source in outdated or (self.tab and self.tab.TAB == "compare"):
            self._strip.show()
            self._show_tab()

    def _show_tab(self) -> None:
        self._tab_bar.show(tuple(VIEWS), self.tab.TAB if self.tab else "")
        if self.tab:
            self.tab.show()
        self.screen_stack[0].refresh_bindings()

    async def _opened(self, name: str, snapshots: Sequence[Snapshot]) -> None:
        self.notify(plain(f"Opened {name}. Press s to switch back."), timeout=3)
        await self._show_opened(self.state.open(name, snapshots))

    async def _show_opened(self, sources: list[Source]) -> None:
        if len(sources) == 2:
            cast("CompareTab", await self.action_open_view("compare")).compare_with(sources[0])
        elif sources and _is_only_a_trace(sources[0].snapshot):
            await self.action_open_view("kernels")
            self.screen_stack[0].set_focus(self._panes["kernels"].query_one(Sheet))
        elif not self.tab:
            await self.action_open_view("info")
        self.state.select(self.state.source, self.state.selection)

    def on_key(self, event: events.Key) -> None:
        """Only keys that no widget has taken come this far, and their bindings have yet to run."""
        is_idle = event.key not in self.screen.active_bindings and event.key not in MOVING_KEYS
        if is_idle and len(self.screen_stack) == 1:
            self._key_bar.refuse(self.get_key_display(Binding(event.key, "")))

    def on_paste(self, event: events.Paste) -> None:
        from cltop.tui.files import open_paste

        if event.text.strip():
            self._pastes += 1
            open_paste(self, f"paste {self._pastes}", event.text, self._opened)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state = self.state
        match action:
            case "cancel":
                return state.source.activity is not None
            case "run" | "choose":
                return state.can_run
            case "next_view":
                return self.tab is not None and len(VIEWS[self.tab.TAB]) > 1
            case "properties":
                on_show = state.selected is state.device and self.tab is self._panes.get("info")
                return bool(state.device) and not on_show
            case "filter":
                return bool(state.selected or state.device)
            case "switch":
                return len(state.sources) > 1
            case "probe":
                return state.source.live and not state.source.activity
        return True

    async def _pane(self, view: str) -> BaseTab:
        if view not in self._panes:
            pane = getattr(import_module(f"cltop.tui.tabs.{view}"), f"{view.title()}Tab")(self.state)
            pane.display = False
            self._panes[view] = pane
            await self._tab_area.mount(pane)
        return self._panes[view]

    async def _prepare_tabs(self) -> None:
        """No tab delays the first frame, and none makes a later key wait for its imports."""
        for view in (view for views in VIEWS.values() for view in views):
            await asyncio.to_thread(import_module, f"cltop.tui.tabs.{view}")
            self.call_later(self._pane, view)

    async def action_open_view(self, view: str) -> BaseTab:
        pane = await self._pane(view)
        self._views[pane.TAB] = view
        if pane is not self.tab:
            focus_follows = self._tab_area.has_focus_within or pane.TAKES_FOCUS
            self.tab = pane
            for each in self._panes.values():
                each.display = each is pane
            self._show_tab()
            if focus_follows:
                pane.screen.set_focus(next(iter(pane.query(Sheet)), self._tree), scroll_visible=False)
        return pane

    async def action_open_tab(self, name: str) -> BaseTab:
        if name not in self._views and not self.state.source.live:
            for view in reversed(VIEWS[name]):
                if (await self._pane(view)).has_content():
                    self._views[name] = view
        return await self.action_open_view(self._views.get(name, name))

    async def action_next_view(self) -> None:
        if self.tab:
            views = VIEWS[self.tab.TAB]
            await self.action_open_view(
                views[(views.index(self._views.get(self.tab.TAB, views[0])) + 1) % len(views)]
            )

    async def action_run(self) -> None:
        if self.tab:
            self.tab.select_highlighted()
        cast("BenchmarkTab", await self.action_open_tab("benchmark")).run()

    async def action_choose(self) -> None:
        view = "pipeline" if self._views.get("benchmark") == "pipeline" else "benchmark"
        cast("BenchmarkTab", await self.action_open_view(view)).choose()

    def action_cancel(self) -> None:
        if activity := self.state.source.activity:
            activity.cancel()

    async def action_properties(self) -> None:
        if self.tab:
            self.tab.select_highlighted()
        if device := self.state.device:
            self.state.select(self.state.source, device.key)
        await self.action_open_view("info")

    async def action_filter(self) -> None:
        if not self.state.selected:
            await self.action_properties()
        cast("InfoTab", await self.action_open_view("info")).action_open_filter()

    def action_probe(self) -> None:
        self.state.source.saved_runs += 1  # others may have saved some
        self.state.source.probe()
        self.state.measurements.recall()

    def action_switch(self) -> None:
        sources = self.state.sources
        self.state.select(sources[(sources.index(self.state.source) + 1) % len(sources)])

    def action_open(self) -> None:
        from cltop.tui.files import ask_to_open

        ask_to_open(self, self._opened)

    def action_export(self) -> None:
        from cltop.tui.files import ask_to_export

        ask_to_export(self, self.state.measurements.dated_snapshot)

    def action_suspend_process(self) -> None:
        from cltop.tui.suspend import suspend_with_children

        suspend_with_children(self)

    def action_toggle_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    async def action_help(self) -> None:
        from cltop.tui.dialogs.help import help_page

        sections: list[tuple[str, type[DOMNode]]]
        sections = [("Everywhere", type(self)), ("Moving", Sheet), ("The tree", DeviceTree)]
        sections += [("In every tab", SheetTab)]
        sections += [
            (f"In {tab.title()}", type(await self._pane(view))) for tab in VIEWS for view in VIEWS[tab]
        ]
        self.push_screen(help_page(self, sections))

    def action_command_palette(self) -> None:
        from cltop.tui.dialogs.palette import Palette

        if len(self.screen_stack) == 1:
            self.push_screen(Palette())

    def search_themes(self) -> None:
        from textual.theme import ThemeProvider

        from cltop.tui.dialogs.palette import Palette

        self.push_screen(Palette([ThemeProvider], placeholder="Search for themes…"))

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        taken = set()
        for node in (self.tab, self) if self.tab else (self,):
            for key in explained_keys(type(node)):
                if key.description and key.key not in taken and node.check_action(*parse(key.action)[1:]):
                    taken.add(key.key)
                    run = partial(self.run_action, key.action, node)
                    yield SystemCommand(key.description, key.tooltip, run)
        yield SystemCommand("Theme", "Choose among more colour schemes", self.search_themes)
