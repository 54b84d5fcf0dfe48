"""darktable's saved settings."""

from dataclasses import dataclass, field

from cltop.system.host import Host

FLATPAK_ID = "org.darktable.Darktable"


@dataclass(frozen=True)
class Settings:
    path: str = "darktablerc"
    values: dict[str, str] = field(default_factory=dict)
    flatpak: bool = False

    def switch(self, key: str, default: bool) -> bool:
        """As darktable reads it: on, unless it is empty or starts with F, f or 0."""
        return self.values[key][:1] not in ("", "F", "f", "0") if key in self.values else default


def find_settings(host: Host) -> list[Settings]:
    """Each installation's darktablerc, the one used last first. Without any, empty settings."""
    folder = host.env.get("LOCALAPPDATA" if host.is_windows else "XDG_CONFIG_HOME")
    places = {
        f"{folder or f'{host.home}/.config'}/darktable/darktablerc": False,
        f"{host.home}/.var/app/{FLATPAK_ID}/config/darktable/darktablerc": True,
    }
    found = []
    for path in sorted(places, key=host.modified, reverse=True):
        if (text := host.read(path)) is not None:
            pairs = (line.partition("=") for line in text.splitlines())
            found.append(Settings(path, {key: value for key, equals, value in pairs if equals}, places[path]))
    return found or [Settings(next(iter(places))) if host.home else Settings()]
