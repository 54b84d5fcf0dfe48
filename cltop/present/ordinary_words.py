"""Words that a report needs, although a user or a host may be called by one."""

import re
from functools import cache

from cltop.opencl.catalogue import DEVICE_PROPERTIES, PLATFORM_PROPERTIES

_WORDS = """
root admin administrator user users guest test tests default public shared nobody runner build builder dev
home host localhost local remote desktop laptop server workstation computer machine system main master node
video render media data work lab box docker container share lib usr bin opt etc var tmp app git removed
linux windows macos mac android debian ubuntu fedora arch manjaro gentoo alpine mint kali nixos opensuse
termux amd ati nvidia intel apple arm qualcomm microsoft mesa pocl rusticl clover oclgrind llvm llvmpipe
cuda rocm radeon ryzen epyc threadripper vega navi polaris instinct geforce tesla titan quadro xeon core arc
iris mali adreno opencl cltop clinfo clpeak darktable hashcat gpu cpu bench benchmark pipeline total photo
photos will mark max may can the and not scratch projects downloads documents pictures vendors src install
"""


@cache
def _vocabulary() -> frozenset[str]:
    prose = " ".join(f"{p.label} {p.explanation}" for p in (*PLATFORM_PROPERTIES, *DEVICE_PROPERTIES))
    return frozenset(re.findall(r"\w+", f"{_WORDS} {prose.lower()}"))


def is_ordinary(word: str) -> bool:
    return len(word) < 3 or word.isdigit() or word in _vocabulary()
