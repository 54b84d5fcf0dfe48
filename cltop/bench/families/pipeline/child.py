"""The child that plans the pipeline on one device, or runs it."""

from collections.abc import Iterator

from cltop.bench.measure.watchdog import watch_memory
from cltop.child.serve import serve
from cltop.opencl.attach import attach

from .protocol import Event, Refusal, Request
from .room import NoRoom


def answer(request: Request) -> Iterator[Event]:
    assert request.device.address
    watch_memory(None)  # the user's limit is for the device, and the photo on the host comes on top
    device = attach(request.device.address)
    # These bring in numpy and pyopencl, which must come after the driver.
    import pyopencl as cl

    from cltop.bench.timing import open_queue
    from cltop.opencl.compiler import BuildFailed

    from .measure import measure
    from .trial import make_plan

    context = cl.Context([device])  # held here: on Intel's runtime a queue does not keep its context alive
    queue = open_queue(context)
    try:
        if request.plan:
            yield from measure(queue, request, request.plan)
        else:
            yield (yield from make_plan(queue, request))
    except (NoRoom, BuildFailed, cl.Error, MemoryError) as error:
        yield Refusal(str(error).partition("\n")[0] or "out of memory")


if __name__ == "__main__":
    serve(answer, Request)
