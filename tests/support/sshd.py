"""A real sshd on the loopback address, with keys and configs of its own. It lets in this user alone.

with Sshd(folder) as sshd:
    sshd.add("gpu1", OCL_ICD_VENDORS=icd)
    os.environ["PATH"] = sshd.path   # its `ssh` reads our config, and none of the user's
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from support.drivers import require, require_program

ADDRESS = "127.0.0.1"


class Sshd:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.path = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self._program = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        require(self._program and os.name == "posix", "sshd")
        require_program("ssh")
        require(os.getuid() or Path("/run/sshd").is_dir(), "/run/sshd, which sshd needs under root,")

    def __enter__(self):
        folder = self.folder
        for name in ("server", "client"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
        with socket.create_server((ADDRESS, 0)) as spare:
            self.port = spare.getsockname()[1]
        (folder / "known").write_text(f"test {(folder / 'server.pub').read_text()}")
        (folder / "banner").write_text("Authorized users only \x1b[2J\n")
        # Each host is a home folder, whose `login` stands for the user's shell.
        (folder / "sshd_config").write_text(
            f"ListenAddress {ADDRESS}:{self.port}\nHostKey {folder}/server\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/client.pub\nAuthenticationMethods publickey\nUsePAM no\n"
            f"PermitUserRC no\nBanner {folder}/banner\nPermitOpen {ADDRESS}:{self.port}\n"
            f"AcceptEnv TEST_HOME\nSetEnv HOME={folder}\nForceCommand cd $TEST_HOME && exec sh login\n"
        )
        self._hosts = {}
        self._write_config()
        ssh = shlex.quote(shutil.which("ssh"))
        _script(folder / "bin" / "ssh", f'exec {ssh} -F {folder}/ssh_config "$@"')
        command = [self._program, "-D", "-E", folder / "log", "-f", folder / "sshd_config"]
        self._server = psutil.Popen(command, stdin=subprocess.DEVNULL)
        while not any(each.status == psutil.CONN_LISTEN for each in self._server.net_connections()):
            try:
                self._server.wait(0.02)
            except psutil.TimeoutExpired:
                continue
            raise RuntimeError((folder / "log").read_text())
        return self

    def __exit__(self, *error):
        for process in [*self.sessions(), self._server]:
            try:
                process.kill()
            except psutil.NoSuchProcess:
                continue
        self._server.wait()

    def add(self, name, *, login="", cltop=None, place="bin", config="", **variables):
        """`login` runs first, as a shell's start-up file does. `cltop` replaces ours; "" leaves it out."""
        home = self.folder / "homes" / name
        shutil.rmtree(home, ignore_errors=True)
        variables |= {"HOME": home, "PATH": f"{home}/bin:/usr/bin:/bin"}
        exports = " ".join(f"{key}={shlex.quote(str(value))}" for key, value in variables.items())
        _script(home / "login", f'export {exports}\n{login}\nexec sh -c "$SSH_ORIGINAL_COMMAND"')
        if cltop != "":
            _script(home / place / "cltop", cltop or f'exec {shlex.quote(sys.executable)} -m cltop "$@"')
        self._hosts[name] = f"Host {name}\n{config}\nSetEnv TEST_HOME={home}\n"
        self._write_config()
        return home

    def sessions(self):
        """sshd's own processes for each login, and what they run."""
        return self._server.children(recursive=True)

    def processes_of(self, name):
        """All that runs on that host, orphans included."""
        home = str(self.folder / "homes" / name)
        found = psutil.process_iter(["environ", "status"])
        return [each for each in found if (each.info["environ"] or {}).get("TEST_HOME") == home]

    def _write_config(self):
        # Whatever the name, it leads to our server.
        (self.folder / "ssh_config").write_text(
            "".join(self._hosts.values())
            + f"Host *\nHostName {ADDRESS}\nPort {self.port}\nHostKeyAlias test\nIdentityAgent none\n"
            f"IdentitiesOnly yes\nIdentityFile {self.folder}/client\nUserKnownHostsFile {self.folder}/known\n"
            "GlobalKnownHostsFile none\nUpdateHostKeys no\nKexAlgorithms curve25519-sha256\n"
        )


def _script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
