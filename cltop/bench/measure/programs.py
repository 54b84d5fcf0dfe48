"""Turns the templates in kernels/ into built kernels, many to a program: each build has a fixed cost."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

import pyopencl as cl

from cltop.kernels import source as kernel_source
from cltop.opencl.compiler import build_program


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

    def source(self, name: str) -> str:
        macros = (("NAME", name), *self.macros)
        lines = [f"#pragma OPENCL EXTENSION {self.extension} : enable"] if self.extension else []
        lines += [f"#define {macro} {value}" for macro, value in macros]
        lines += [self.text, *(f"#undef {macro.partition('(')[0]}" for macro, _ in macros)]
        return "\n".join(lines) + "\n"


class Programs:
    def __init__(self, context: cl.Context) -> None:
        self._context = context
        self._places: dict[Template, tuple[cl.Program, str]] = {}
        self._kernels: dict[Template, cl.Kernel] = {}

    def build(self, templates: Iterable[Template]) -> None:
        missing = dict.fromkeys(template for template in templates if template not in self._places)
        for options in dict.fromkeys(template.options for template in missing):
            self._build_program([template for template in missing if template.options == options], options)

    def _build_program(self, templates: list[Template], options: str) -> None:
        names = {template: f"cltop_{index}" for index, template in enumerate(templates)}
        text = "".join(template.source(name) for template, name in names.items())
        program = build_program(self._context, text, f"-w {options}")
        self._places |= {template: (program, name) for template, name in names.items()}

    def kernel(self, template: Template) -> cl.Kernel:
        if template not in self._kernels:
            self.build([template])
            self._kernels[template] = cl.Kernel(*self._places[template])
        return self._kernels[template]
