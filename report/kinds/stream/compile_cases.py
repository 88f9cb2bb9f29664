from collections.abc import Iterator

import jax
import jax.numpy as jnp

from report.core.units import KI, MI
from report.kinds.stream import launch, stream_gpu
from report.kinds.stream.layout import Layout
from report.measure.compile_cases import Capability, CompileCase

_SHAPES = [
    jax.ShapeDtypeStruct((length,), jnp.uint32)
    for length in (len(launch.Orders._fields), launch.LOG_ROWS * launch.LOG_FIELDS)
]
_CASES: tuple[tuple[str, int, int, launch.Route, str], ...] = (
    ("read", 16 * KI, 1, "L1", "ld.global.ca.v4"),
    ("read", 256 * KI, 1, "L2", "ld.global.cg.v4"),
    ("read", 16 * MI, 8, "L2", "ld.global.cg.u32"),
    ("write", 16 * MI, 1, "L2", "st.global.v4"),
    ("copy", 16 * KI, 1, "shared", "st.shared.v4"),
)


def compile_cases(capability: Capability) -> Iterator[CompileCase]:
    for operation, size, stride, route, instruction in _CASES:
        layout = Layout.of({"operation": operation, "size": size, "stride": stride})
        shape = launch.plan(layout, route, 40, 47 * KI, 0).shape
        name = f"{operation} at stride {stride}, {route}"
        yield CompileCase(name, stream_gpu.kernel(shape), _SHAPES, contains=(instruction, "%globaltimer"))
