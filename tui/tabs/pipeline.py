"""The Benchmark tab's second view: the photo pipeline, stage by stage."""

from collections.abc import Iterator

from cltop.bench.families.pipeline.stages import TEST, TOTAL
from cltop.model import Device
from cltop.tui.tabs.benchmark import BenchmarkTab
from cltop.tui.views.pipeline import pipeline_entries
from cltop.tui.widgets.sheet import Entry


class PipelineTab(BenchmarkTab):
    TITLE = "Photo pipeline"
    TESTS = (TEST,)
    NEXT = "v shows the next view"
    INVITATION = (
        "Is OpenCL worth it for your photos? Press b to develop a generated raw photo, "
        "on this device and on the CPU, stage by stage."
    )
    WAITING = "A run is under way. The CPU baseline is timed first, which can take half a minute."

    def entries(self, device: Device) -> Iterator[Entry]:
        if stages := [result.variant for result in device.results if result.test == TEST]:
            yield from pipeline_entries(device, finished=not self.state.source.activity or TOTAL in stages)
