"""One file per application. To add one, write its `ask` and its `verdict`, and name it here."""

from collections.abc import Callable
from typing import NamedTuple

from cltop.doctor.apps import darktable, darktable_ask, ffmpeg, hashcat, hashcat_ask
from cltop.doctor.apps.answer import Answer
from cltop.doctor.apps.interview import Interview
from cltop.doctor.apps.verdict import Candidate
from cltop.model import Verdict


class Application(NamedTuple):
    ask: Callable[[Interview], Answer]
    verdict: Callable[[Candidate], Verdict]  # explains its answer, or predicts one


APPS = {
    "darktable": Application(darktable_ask.ask, darktable.verdict),
    "hashcat": Application(hashcat_ask.ask, hashcat.verdict),
    "ffmpeg": Application(ffmpeg.ask, ffmpeg.verdict),
}
