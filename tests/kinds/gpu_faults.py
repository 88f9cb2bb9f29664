"""Prints, as JSON, cases measured on a real GPU: as it is, and with faults planted under them."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest import mock

from cuda.bindings import runtime
from jax.experimental.mosaic.gpu.utils import inline_ptx

from report.core.units import MI
from report.kinds.multiprocessors import kernel, tasks
from report.measure.hardware import devices, host
from report.measure.hardware.cuda import Cuda
from report.running import runner
from tests.kinds import planted_memory
from tests.measure.conftest import planned

BUSY = """
import jax.numpy as jnp
a = jnp.ones((4096, 4096))
(a @ a).block_until_ready()
print(flush=True)
while True:
    [a @ a for _ in range(8)][-1].block_until_ready()
"""


def with_faults(wrong, slow, work_through=kernel.work_through):
    """On `wrong`, thread 77 begins with one bit flipped. `slow` idles for 300,000 cycles."""
    flip = (
        "{ .reg .pred p; .reg .b32 n; mov.u32 n, %tid.x; setp.eq.u32 p, n, 77; "
        f"setp.eq.and.u32 p, $2, {wrong}, p; selp.b32 n, 64, 0, p; xor.b32 $0, $1, n; }}"
    )
    idle = (
        f"{{ .reg .pred p; .reg .b32 t, n; mov.u32 t, %clock; WAIT: mov.u32 n, %clock; sub.u32 n, n, t; "
        f"setp.lt.u32 p, n, 300000; setp.eq.and.u32 p, $0, {slow}, p; @p bra WAIT; }}"
    )

    def faulty(task, state, operands, inputs):
        place = kernel.read("smid")
        inline_ptx(idle, place, has_side_effects=True)
        first = inline_ptx(flip, state[0], place, result_types=place.type)
        return work_through(task, [first, *state[1:]], operands, inputs)

    return faulty


def main():
    rig = devices.rig(devices.find("gpu", print)[0], ThreadPoolExecutor().submit(host.cpu), False, print)
    found = {"device": rig.facts.model_dump(), "cases": {}, "seconds": {}}

    def measure(name, kind, rig=rig, **params):
        start = time.perf_counter()
        found["cases"][name] = case = runner.measure(planned(kind, **params), rig).model_dump()
        found["seconds"][name] = seconds = time.perf_counter() - start
        figures = {metric: figure["value"] for metric, figure in case["metrics"].items()}
        print(f"{name}, {seconds:.1f} s: {case['status']} {case['reason'] or ''} {figures}", file=sys.stderr)
        return case

    free = rig.cuda.free_memory()
    measure("all", "memory_test", size="all")
    found["kept"] = free - rig.cuda.free_memory()

    for name, faulty in (
        ("byte", planted_memory.ChangedByte(runtime, lambda byte: byte ^ 0x10)),
        ("alias", planted_memory.Aliased(runtime)),
    ):
        cuda = Cuda(faulty, rig.device.local_hardware_id)
        measure(name, "memory_test", replace(rig, cuda=cuda), size=256 * MI)
    for work in ("fma", "tensor", "latency"):
        measure(work, "multiprocessors", work=work)
    # A new card still runs the older instructions, which shows that their layouts are right.
    for first, task in list(tasks.TENSOR.items())[1:]:
        if rig.capability > first and found["cases"]["tensor"]["status"] == "ok":
            with mock.patch.object(tasks, "TENSOR", {first: replace(task, rounds=64)}):
                measure(f"tensor of {first}", "multiprocessors", work="tensor")
    if series := found["cases"]["fma"]["metrics"].get("errors", {}).get("series"):
        found["wrong"], found["slow"] = int(series["places"][1]), int(series["places"][-1])
        # Other rounds make it another kernel to JAX, which has the sound one in its cache.
        with (
            mock.patch.object(kernel, "work_through", with_faults(found["wrong"], found["slow"])),
            mock.patch.object(tasks, "FMA", replace(tasks.FMA, rounds=2048)),
        ):
            measure("planted", "multiprocessors", work="fma")

    # Last, since a slow multiprocessor is put down to any other process that holds the card.
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as neighbour:
        try:
            neighbour.stdout.readline()
            for work in ("fma", "tensor"):
                measure(f"{work} beside", "multiprocessors", work=work)
            found["free beside"] = rig.cuda.free_memory()
            measure("all beside", "memory_test", size="all")
            found["neighbour lived"] = neighbour.poll() is None
        finally:
            neighbour.kill()
    print(json.dumps(found))


if __name__ == "__main__":
    main()
