import getpass
import os
import time

import psutil

from cltop.model import Conditions, PcieLink, Process, Reading
from cltop.sensors import conditions
from cltop.sensors.owners import Owners
from cltop.system import IS_WINDOWS


def test_processes_gain_their_name_user_and_command_unless_they_have_ended():
    ended = Process(99999999, "gone", 1, 2)
    readings = {"0:0": Reading(processes=(Process(os.getpid(), "", 5, 6), ended))}
    this, other = Owners().add_to(readings)["0:0"].processes
    assert (this.load_percent, other) == (5, ended)
    assert IS_WINDOWS or this.name == psutil.Process().name()  # Wine tells no names
    assert this.user.endswith(getpass.getuser()) and "pytest" in this.command


def test_the_witness_keeps_what_lasted_while_the_device_was_busy(machine, monkeypatch):
    def busy(*throttled, lanes=4):
        return Reading(load_percent=99, throttled=throttled, pcie=PcieLink(lanes, 16))

    script = [Reading(), Reading(load_percent=41), busy("power", lanes=1), busy("power", "hardware")]
    script += [busy(), busy(), busy(), *[Reading(load_percent=2, throttled=("heat",))] * 5]
    monkeypatch.setattr(conditions, "INTERVAL", 0.001)
    monkeypatch.setattr(
        conditions.Sensors, "read", lambda *_, **__: {"0:0": script.pop(0) if script else Reading()}
    )
    device = machine.device()
    with conditions.Witness([device], machine.root) as witness:
        assert witness.conditions(device) == Conditions(load_before_percent=41)
        witness.turn_to(device)
        while script:
            time.sleep(0.01)
    expected = Conditions(load_before_percent=41, throttled=("power",), pcie=PcieLink(4, 16))
    assert witness.conditions(device) == expected


def test_a_sleeping_gpu_was_not_busy(machine):
    machine.gpu("amdgpu", {"power/runtime_status": "suspended"})
    with conditions.Witness([machine.device()], machine.root) as witness:
        assert witness.conditions(machine.device()) == Conditions(load_before_percent=0)
