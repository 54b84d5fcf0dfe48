"""Turns the templates in kernels/ into built kernels, many to a program: each build has a fixed cost."""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

import pyopencl as cl

from cltop.bench.measure.host_memory import HostMemory
from cltop.bench.measure.risks import Dropped, Risks
from cltop.kernels import source as kernel_source
from cltop.opencl.compiler import BuildFailed, build_program


class Template(NamedTuple):
    """One kernel: files of kernels/, and the macros to define before them."""

    files: tuple[str, ...]
    macros: tuple[tuple[str, object], ...] = ()
    extension: str = ""
    options: str = ""  # for the compiler

    @property
    def text(self) -> str:
        return "\n".join(kernel_source(file) for file in self.files)

    @property
    def version(self) -> str:
        """Changes whenever the code does, but not with its comments or layout."""
        return sha256(re.sub(r"//.*|\s", "", self.text).encode()).hexdigest()[:8]

    @property
    def key(self) -> str:
        """The same in every child."""
        return sha256(repr(self).encode()).hexdigest()[:16]

    def source(self, name: str) -> str:
        macros = (("NAME", name), *self.macros)
        lines = [f"#pragma OPENCL EXTENSION {self.extension} : enable"] if self.extension else []
        lines += [f"#define {macro} {value}" for macro, value in macros]
        lines += [self.text, *(f"#undef {macro.partition('(')[0]}" for macro, _ in macros)]
        return "\n".join(lines) + "\n"


class Programs:
    def __init__(self, context: cl.Context, risks: Risks, host_memory: HostMemory) -> None:
        self._context, self._risks, self._host_memory = context, risks, host_memory
        self._kernels: dict[Template, cl.Kernel] = {}
        self._apart = set(risks.suspects)  # keys of kernels that were in a program which did not build

    def build_ahead(self, templates: Iterable[Template]) -> None:
        """Builds together what it can. The rest is built singly when needed, and only a bad one fails."""
        wanted = [t for t in dict.fromkeys(templates) if t not in self._kernels and t.key not in self._apart]
        for options in dict.fromkeys(template.options for template in wanted):
            lot = [t for t in wanted if t.options == options and t.key not in self._risks.dropped]
            if len(lot) > 1:
                self._apart.update(template.key for template in lot)
                with suppress(BuildFailed, Dropped, cl.Error):
                    self._build(lot)

    def kernel(self, template: Template) -> cl.Kernel:
        if template not in self._kernels:
            self._build([template])
        return self._kernels[template]

    def _build(self, templates: list[Template]) -> None:
        names = [f"cltop_{index}" for index in range(len(templates))]
        text = "".join(map(Template.source, templates, names))
        with self._risks.taking(*(template.key for template in templates)), self._host_memory.filling():
            kernels = build_kernels(self._context, text, f"-w {templates[0].options}", names)
        self._kernels.update(zip(templates, kernels, strict=True))


def build_kernels(context: cl.Context, text: str, options: str, names: list[str]) -> list[cl.Kernel]:
    program = build_program(context, text, options)
    with suppress(cl.Error):
        return [cl.Kernel(program, name) for name in names]
    # A crash can leave an empty program in PoCL's cache for good. A new text misses that entry.
    program = build_program(context, f"{text}\ntypedef int fresh_{secrets.token_hex(8)};\n", options)
    return [cl.Kernel(program, name) for name in names]
