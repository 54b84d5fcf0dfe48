"""What the catalogue says about one property."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto

from .gates import Gate


class Kind(Enum):
    """The shape of a property's value in a Snapshot."""

    TEXT = auto()  # str
    BOOL = auto()  # bool
    NUMBER = auto()  # int, in the API's unit
    HEX = auto()  # int that people read in hexadecimal
    VERSION = auto()  # int: a packed cl_version
    NUMBERS = auto()  # list[int]
    WORDS = auto()  # list[str]: a string that the API separates by spaces or semicolons
    ENUM = auto()  # str: the constant's CL_ name, or "0x…" for one we do not know
    ENUMS = auto()  # list[str]: an array of constants, without its closing 0
    FLAGS = auto()  # list[str]: the CL_ names of the set bits, lowest first; "0x…" for an unknown bit
    VERSIONED_NAMES = auto()  # list[{"name": str, "version": int}], with packed versions
    PCI_ADDRESS = auto()  # str: "0000:01:00.0"
    UUID = auto()  # str: lower-case hexadecimal, with dashes where clinfo puts them
    HANDLES = auto()  # str: what the handles point at, since their addresses change with every run
    QUEUE_FAMILIES = auto()  # list[{"name": str, "count": int, "properties": FLAGS, "capabilities": FLAGS}]
    IMAGE_FORMATS = auto()  # list[str]: channel order and data type, as in "CL_RGBA/CL_FLOAT"


@dataclass
class Property:
    name: str
    code: int
    kind: Kind
    label: str
    explanation: str
    _: KW_ONLY
    when: Gate | None = None  # None: always asked
    unit: str = ""
    constants: Mapping[int, str] = field(default_factory=dict)  # by value; for FLAGS, by the bit's mask
    item: str = "I"  # the `struct` format of one element of NUMBERS or ENUMS
    access: int = 0  # the memory flag that IMAGE_FORMATS are asked with; `code` is the type of image
    slow: bool = False  # needs a context, so it is asked once the devices are on screen
    group: str = ""


def group(title: str, *members: Property) -> tuple[Property, ...]:
    for member in members:
        member.group = title
    return members
