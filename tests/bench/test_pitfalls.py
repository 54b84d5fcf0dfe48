"""Each way in which a benchmark can lie, provoked on a real driver."""

import subprocess
import sys
import zlib

import psutil
import pytest

from cltop.bench import supervisor
from cltop.child import watchdog


@pytest.fixture(autouse=True)
def pocl(use_driver, one_thread):
    use_driver("pocl")


def statuses(rows):
    return {row.test: row.status for row in rows.values()}


KERNEL_TESTS = ("fp32", "int8", "global-bandwidth", "local-bandwidth", "image-bandwidth")


@pytest.mark.slow
def test_a_loop_that_loses_one_round_is_wrong(bench, sabotage):
    sabotage('rewrite("int done = 0", "int done = 1")')
    rows = bench(*KERNEL_TESTS)
    assert statuses(rows) == dict.fromkeys(KERNEL_TESTS, "wrong")
    assert all(row.value is None and not row.samples for row in rows.values())


@pytest.mark.slow
def test_a_launch_that_loses_one_work_item_is_wrong(bench, sabotage):
    sabotage('rewrite("    out[", "    if (get_global_id(0) != 3) out[")')
    assert statuses(bench(*KERNEL_TESTS)) == dict.fromkeys(KERNEL_TESTS, "wrong")


def test_the_timed_launch_itself_is_verified(bench, sabotage):
    """Only launches larger than the tiniest go wrong, as with llvmpipe's limit on loops."""
    sabotage('rewrite("done < rounds", "done < min(rounds, 5)")')
    assert statuses(bench("fp32")) == {"fp32": "wrong"}


@pytest.mark.slow
def test_a_store_that_is_lost_is_wrong(bench, sabotage):
    sabotage("""
        rewrite("STREAMS(visit)", "if (at != 1) { STREAMS(visit) }")
        import cltop.bench.measure.rows as rows
        measure = rows._row
        def stores_only(benchmark, visit):
            wanted = visit.variant in ("write", "copy", "strided-write")
            return measure(benchmark, visit) if wanted else benchmark.test.row(visit.variant, "cancelled")
        rows._row = stores_only
    """)
    rows = bench("global-bandwidth", quick=False)
    assert [row.status for row in rows.values() if row.status != "cancelled"] == ["wrong"] * 3


@pytest.mark.slow
def test_a_transfer_that_stops_short_is_wrong(bench, sabotage):
    sabotage("""
        copy = cl.enqueue_copy
        def short(queue, *ends, **options):
            if "is_blocking" in options:
                ends = [end[: end.size // 2] if isinstance(end, np.ndarray) else end for end in ends]
            return copy(queue, *ends, **options)
        cl.enqueue_copy = short
    """)
    assert [row.status for row in bench("transfer").values()] == ["wrong", "wrong"]


@pytest.mark.slow
def test_a_time_that_ignores_the_work_gives_no_figure(bench, sabotage):
    sabotage("""
        import cltop.bench.timing as timing
        timed = timing.Stopwatch.time
        timing.Stopwatch.time = lambda *given: timed(*given)._replace(host=0.06, event=0.06)
    """)
    (row,) = bench("fp32").values()
    assert (row.status, row.value) == ("failed", None)
    assert "did not grow with the work" in row.reason


@pytest.mark.slow
@pytest.mark.parametrize("lie", ["real(event, what) // 40", "real(event, what) * 40", "0"])
def test_a_lying_event_timer_gives_way_to_the_host_clock(lie, bench, sabotage):
    sabotage(f"real = cl.Event.get_profiling_info; cl.Event.get_profiling_info = lambda event, what: {lie}")
    rows = bench("fp32", "latency")
    fp32, dispatch, round_trip = rows.values()
    assert fp32.timer == round_trip.timer == "host"
    assert any("event timer disagreed" in note for note in fp32.notes)
    assert dispatch.status == "unsupported"


@pytest.mark.slow
def test_a_queue_without_profiling_is_timed_by_the_host(bench, sabotage):
    sabotage(
        "from cltop.opencl.context import OpenDevice\n"
        "OpenDevice.queue = property(lambda opened: cl.CommandQueue(opened.context))"
    )
    (row,) = bench("fp32").values()
    assert (row.status, row.timer) == ("ok", "host")


@pytest.mark.slow
def test_a_kernel_that_does_not_build_fails_only_its_own_test(bench, sabotage):
    sabotage('rewrite(" mad24(", " nonsense("); rewrite("(mad24(", "(nonsense(")')
    rows = bench("int32", "int24", "latency")
    assert statuses(rows) == {"int32": "ok", "int24": "failed", "latency": "ok"}
    assert "nonsense" in next(row.reason for row in rows.values() if row.test == "int24")


@pytest.mark.slow
def test_a_compiler_crash_fails_only_the_test_whose_kernel_causes_it(bench, sabotage):
    sabotage("""
        program = cl._cl._Program
        cl._cl._Program = lambda *given: os.abort() if "launches[0]" in given[1] else program(*given)
    """)
    assert statuses(bench("fp32", "latency")) == {"fp32": "ok", "latency": "failed"}


@pytest.mark.slow
def test_the_kernel_version_follows_the_code_but_not_its_comments(bench, sabotage):
    before = {row.test: row.kernel_version for row in bench("fp32", "latency").values()}
    sabotage('rewrite("// Arithmetic", "// Sums"); rewrite("launches[0] += 1", "launches[0]++")')
    after = {row.test: row.kernel_version for row in bench("fp32", "latency").values()}
    assert after["fp32"] == before["fp32"] and after["latency"] != before["latency"]


@pytest.mark.slow
def test_what_is_read_is_incompressible(bench, sabotage, tmp_path):
    sabotage(f"""
        copy = cl.enqueue_copy
        def keep(queue, target, source, **options):
            if options.get("dst_offset") == 0 and source.any():  # not the clearing of the answers
                source.tofile({str(tmp_path / "data")!r})
            return copy(queue, target, source, **options)
        cl.enqueue_copy = keep
    """)
    assert statuses(bench("global-bandwidth")) == {"global-bandwidth": "ok"}
    data = (tmp_path / "data").read_bytes()
    pages = [data[start : start + 4096] for start in range(0, len(data), 4096)]
    assert len(set(pages)) == len(pages) == 256
    assert all(len(zlib.compress(page)) >= len(page) for page in pages)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("os.abort()", "killed by signal 6"),
        ("time.sleep(600)", "the driver hung"),
        ("hoard = np.ones(1 << 30, np.uint8); time.sleep(600)", "stopped for taking more than"),
    ],
)
def test_a_crash_a_hang_or_a_memory_blow_up_fails_one_test(fault, said, bench, sabotage, monkeypatch):
    sabotage(f"""
        import cltop.bench.measure.rows as rows
        measure = rows._row
        def faulty(benchmark, visit):
            if (visit.test, visit.variant) == ("transfer", "read"):
                {fault}
            return measure(benchmark, visit)
        rows._row = faulty
    """)
    monkeypatch.setattr(watchdog, "DRIVER_ALLOWANCE", 900 << 20)
    monkeypatch.setattr(supervisor, "DEADLINE_SECONDS", 6 if "hung" in said else 60)
    rows = bench("transfer", "latency")
    assert [row.status for row in rows.values()] == ["ok", "failed", "ok", "ok"]
    assert said in rows["transfer", "read"].reason


@pytest.mark.slow
def test_a_busy_machine_is_noted(bench):
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(psutil.cpu_count())]
    try:
        rows = bench("latency", quick=False)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert any(note.startswith("machine busy") for row in rows.values() for note in row.notes)


WITH_ROOM = """
from cltop.bench.measure import rows
rows.ROOM_TO_KEEP = 0
"""


@pytest.mark.slow
def test_a_crash_at_the_transfers_early_map_costs_no_other_test(bench, sabotage):
    sabotage(WITH_ROOM + "cl.enqueue_map_buffer = lambda *_: os.abort()")
    assert statuses(bench("int32", "transfer")) == {"int32": "ok", "transfer": "failed"}


@pytest.mark.slow
def test_a_buffer_that_was_touched_early_is_unmapped_before_a_transfer(bench, sabotage, tmp_path):
    log = tmp_path / "calls"
    sabotage(
        WITH_ROOM
        + f"""
copy, to_map = cl.enqueue_copy, cl.enqueue_map_buffer
def note(*words):
    print(*words, file=open({str(log)!r}, "a"), flush=True)
def noted_map(*arguments):
    note("map")
    return to_map(*arguments)
def noted_copy(queue, to, source, **more):
    if isinstance(to, cl.Buffer):
        note("write", to.map_count)
    return copy(queue, to, source, **more)
cl.enqueue_copy, cl.enqueue_map_buffer = noted_copy, noted_map
"""
    )
    assert {row.status for row in bench("transfer").values()} == {"ok"}
    first, *later = log.read_text().splitlines()
    assert first == "map" and set(later) == {"map", "write 0"}


@pytest.mark.slow
def test_a_short_run_on_a_processor_builds_its_first_looks_with_its_other_rows(bench, sabotage, tmp_path):
    log = tmp_path / "batches"
    sabotage(f"""
        from cltop.bench.measure import rows
        batches = rows._batches
        def noted(*arguments):
            for batch in batches(*arguments):
                print(*(turn[0].test for turn in batch), file=open({str(log)!r}, "a"), flush=True)
                yield batch
        rows._batches = noted
    """)
    bench("int24", "latency", quick=False)
    assert log.read_text().splitlines() == ["int24 latency int24 latency"]
