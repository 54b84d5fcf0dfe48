import getpass
import socket

import pytest

from cltop.model import Driver, Finding, Snapshot
from cltop.present.export import render
from cltop.present.redact import redact
from support.snapshots import gpu, machine, result

UUID = "0a1b2c3d-1111-2222-3333-444455556666"


@pytest.fixture(autouse=True)
def be(monkeypatch):
    def become(user, host):
        monkeypatch.setattr(getpass, "getuser", lambda: user)
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        monkeypatch.setenv("HOME", f"/srv/people/{user}")

    become("zelda", "hyrule.example.org")
    return become


def scrubbed(*texts):
    return list(redact(Snapshot(notes=texts)).notes)


@pytest.mark.parametrize(
    "text, clean",
    [
        ("/srv/people/zelda/lib/x.so", "~/lib/x.so"),
        ("/tmp/pocl-zelda/zelda_cache on Hyrule", "/tmp/pocl-USER/USER_cache on HOST"),
        ("hyrule.example.org: zelda.", "HOST: USER."),
        ("'/home/bob/a' and /var/home/j.doe/b and /Users/eve", "'~/a' and ~/b and ~"),
        (r"PS C:\Users\Jo Doe> C:\\Users\\jürgen\\x.dll", r"PS ~> ~\\x.dll"),
        ("/mnt/c/Users/bob/x /run/media/bob/disk /root/.cache", "~/x /run/media/USER/disk ~/.cache"),
        ("/home/CORP/jdoe/.cache/pocl /home/j/jdoe /home/CORP\\jdoe/lib", "~/.cache/pocl ~ ~/lib"),
        ("/home/corp.example/jdoe/lib/x.so /home/jdoe@corp.example/", "~/PRIVATE/lib/x.so ~/"),
        (
            "X=/usr/lib:/scratch/jdoe/lib/x.so -I/work/ab123",
            "X=/usr/lib:/scratch/PRIVATE/lib/x.so -I/work/PRIVATE",
        ),
        ("/gpfs/chem42/j.doe/conda/envs/cl/lib", "/gpfs/PRIVATE/PRIVATE/conda/envs/cl/lib"),
        (
            r"C:\Users\Seán O'Neil (Lab)\AppData\Local and D:\Jo Doe\x.dll",
            r"~\AppData\Local and D:\PRIVATE\x.dll",
        ),
        (r"\\filer7\users\jdoe\x.dll C:\Users\TWOWOR~1", r"\\PRIVATE\users\PRIVATE\x.dll ~"),
        ("[bob@tower ~]$ clinfo", "[USER@HOST ~]$ clinfo"),
        ("pi@192.168.1.7:~ $", "USER@HOST:~ $"),
        ("Bobs-Air:~ bob$ clinfo", "HOST:~ USER$ clinfo"),
        ("Linux tower 6.1.0-9 #1 SMP", "Linux HOST 6.1.0-9 #1 SMP"),
        ("Jan  5 10:00:01 tower kernel: hang", "Jan  5 10:00:01 HOST kernel: hang"),
        ("uid=1000(bob) gid=1000(bob) groups=44(video)", "uid=1000(USER) gid=1000(USER) groups=44(video)"),
        (f"GPU-{UUID.upper()}", "GPU-REMOVED"),
        ("Device LUID   6e3f-000000000000", "Device LUID   REMOVED"),
        ("Uuid: GPU-8f3a11c2d4e5f607", "Uuid: REMOVED"),
        ("Serial Number : 0324218045", "Serial Number : REMOVED"),
    ],
)
def test_what_goes(text, clean):
    assert scrubbed(text) == [clean]


@pytest.mark.parametrize(
    "text",
    [
        "cl_khr_device_uuid cl_khr_pci_bus_info cl_khr_fp64",
        "memcpy@GLIBC_2.14, python@3.12, gpu@fb000000, Intel(R) CPU @ 3.40GHz",
        "Unified memory for Host: Yes",
        "Linux version 6.1.0",
        "/etc/OpenCL/vendors/amdocl64.icd /opt/rocm-6.1/lib/x.so",
        "/dev/dri/renderD128 ~/.config/darktable/darktablerc",
        r"C:\Program Files\NVIDIA Corporation\x.dll C:\Windows\System32\DriverStore HKLM\SOFTWARE\Khronos",
        "GB/s, CL_RGBA/CL_FLOAT, (VEGA10 / DRM 3.23), /data/data/com.termux/files/usr/lib, 2>/dev/null",
        "https://example.net/homework/x zeldas",
    ],
)
def test_what_stays(text):
    assert scrubbed(text) == [text]


def test_a_name_met_once_goes_everywhere():
    assert scrubbed("made by bob on tower", "bob@tower:~$")[0] == "made by USER on HOST"
    assert scrubbed("made by jdoe", "in /scratch/jdoe/")[0] == "made by USER"
    assert scrubbed("made by Two Words", "C:\\Users\\Two Words\\")[0] == "made by USER"


def test_a_hosts_label_goes():
    clean = redact(Snapshot(host="carol@gpubox.example.org", notes=("carol lost the link to gpubox",)))
    assert (clean.host, clean.notes) == ("", ("USER lost the link to HOST",))


@pytest.mark.parametrize("name", ["root", "amd", "will", "memory", "a", "pocl"])
def test_an_ordinary_word_goes_only_where_it_is_a_name(be, name):
    be(name, name)
    prose = "AMD's cl_amd_fp64 in pocl.icd will need root for a memory fix"
    assert scrubbed(prose, f"{name}@{name}:/home/{name}", f"user {name}", f"usermod -aG render {name}") == [
        prose,
        "USER@HOST:~",
        "user USER",
        "usermod -aG render USER",
    ]


def test_a_user_named_like_a_status_breaks_nothing(be):
    be("wrong", "warning")
    snapshot = machine(
        gpu(results=[result("wrong")]), findings=(Finding(code="c", severity="warning", message=""),)
    )
    assert redact(snapshot) == snapshot


@pytest.mark.parametrize("format_name", ["markdown", "csv", "json"])
def test_no_format_leaks(format_name):
    hidden = f"zelda on hyrule in /home/bob has {UUID.replace('-', '')}"
    snapshot = machine(
        gpu(hidden, UUID_KHR=UUID, LUID_KHR="6e3f-000000000000", results=[result("failed", reason=hidden)]),
        drivers=(Driver(icd=hidden, status="crashed", log=hidden),),
        findings=(Finding(code="c", severity="error", message=hidden, fix=hidden, evidence=(hidden,)),),
        system={"kernel": "6.1-hyrule", "/home/bob": "x"},
    )
    text = render(redact(snapshot) if format_name == "json" else snapshot, format_name)
    assert "USER on HOST" in text
    assert [word for word in ("zelda", "hyrule", "bob", "0a1b2c3d", "6e3f") if word in text] == []
