"""Which words and folders can name a person. Sites put homes anywhere, so only known places are spared."""

import re
from collections.abc import Iterator
from functools import cache

from cltop.opencl.catalogue import PROPERTIES

# Words that a report needs, although a user or a host may be called by one.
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
_FOLDER = r"[\w@$+%-]+(?:[.'][\w@$+%-]+)*"
_SPACED_FOLDER = r"[^\\/:*?\"<>|\n]{1,64}(?=[\\/])"
_HOME = re.compile(
    r"(?:\b[a-z]:|/mnt/[a-z]|/cygdrive/[a-z]|(?<!\w)/[a-z])[\\/]+(?:Users|Documents and Settings)[\\/]+"
    rf"(?P<windows>{_SPACED_FOLDER}|{_FOLDER}(?:~\d|(?: {_FOLDER}){{1,3}}(?=[>\"']|$))?)"
    # A site may group its homes by domain, role or first letter.
    r"|(?:/var|/usr|/export)?/(?-i:homes?\d*|Users)/+"
    rf"(?:(?-i:[A-Z][A-Z\d.-]+|[a-z]|users|staff|students|local)[/\\]+(?=\w))*(?P<unix>{_FOLDER})"
    r"|(?<![\w/.])/root(?![\w-])",
    re.I | re.M,
)
_PATH = re.compile(
    rf"(?:(?<![\w/.)\]*<-])|(?<=-[IL]))(?!(?<=:)//\w)~?(?:/+\.?{_FOLDER})+"
    rf"|(?:\b[A-Za-z]:|~|\\)(?:\\{{1,4}}(?:{_SPACED_FOLDER}|\.?{_FOLDER}))+"
)
_PIECE = re.compile(r"(?<=[\\/])[^\\/]+")
_SYSTEM_FOLDERS = re.compile(
    r"usr|etc|opt|s?bin|lib\d*|dev|sys|proc|boot|run|tmp|var|nix|gnu|snap|app|system|vendor|apex|private"
    r"|Library|Applications|Windows|Program ?(Files.*|Data)",
    re.I,
)
# From one of these on, a path tells of software, and no longer of its owner.
_SOFTWARE_FOLDERS = re.compile(
    r"\..*|usr|etc|opt|bin|lib\d*|share|include|AppData|Library|(mini|ana|micro)?(conda|forge|mamba)\d*|envs"
    r"|venv|com\.termux|snap",
    re.I,
)
_FILE = re.compile(r".*\.(so[\d.]*|dll|dylib|exe|icd|cl|txt|log|json|xml|csv|md|conf|py|sh)", re.I)


@cache
def _vocabulary() -> frozenset[str]:
    prose = " ".join(f"{p.label} {p.explanation}" for p in PROPERTIES.values())
    return frozenset(re.findall(r"\w+", f"{_WORDS} {prose.lower()}"))


def is_ordinary(word: str) -> bool:
    return len(word) < 3 or word.isdigit() or word in _vocabulary()


def names_in_paths(text: str) -> Iterator[str]:
    """The folders that are surely, or most likely, called after a user."""
    for home in _HOME.finditer(text):
        name = home["windows"] or home["unix"] or "root"
        yield from (name, name.partition("@")[0])
    for path in _PATH.findall(_HOME.sub("~", text)):
        if not path.startswith("~"):
            yield from [piece[0] for piece in _private_pieces(path)][:1]


def without_personal_paths(text: str) -> str:
    """A home becomes `~`, and any other folder that could be a name `PRIVATE`."""
    return _PATH.sub(_without_private_pieces, _HOME.sub("~", text))


def _without_private_pieces(match: re.Match[str]) -> str:
    path = match[0]
    for piece in reversed(list(_private_pieces(path))):
        path = f"{path[: piece.start()]}PRIVATE{path[piece.end() :]}"
    return path


def _private_pieces(path: str) -> Iterator[re.Match[str]]:
    pieces = list(_PIECE.finditer(path))
    if not path.startswith("~") and _SYSTEM_FOLDERS.fullmatch(pieces[0][0]):
        return
    for piece in pieces[path.startswith("/") :]:  # a folder in the root is nobody's
        if _SOFTWARE_FOLDERS.fullmatch(piece[0]) or _FILE.fullmatch(piece[0]):
            return
        if not is_ordinary(piece[0].lower()):
            yield piece
