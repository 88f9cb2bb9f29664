"""The pointer chase as a Mosaic GPU kernel that times itself."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

from report.measure import ptx


def _read(register: str, after: jax.Array) -> jax.Array:
    """A 32-bit clock, read once the index `after` has arrived.

    A load does not wait for its value, so an unconditional read would run ahead of it. This one is
    predicated on the index not being negative, which always holds and which no compiler can know.
    """
    text = f"{{ .reg .pred ready; setp.ge.s32 ready, $1, 0; mov.u32 $0, 0; @ready mov.u32 $0, %{register}; }}"
    return ptx.word(text, after).astype(jnp.int32)


@functools.partial(jax.jit, static_argnames=("segments", "loads"))
def walk(table: jax.Array, warm_up: jax.Array, *, segments: int, loads: int) -> jax.Array:
    """Follows `table` from index 0 for `warm_up[0]` loads, then times `segments` stretches of `loads` each.

    Returns int32[3, segments]: each stretch's last index, cycles and nanoseconds. The log stays in shared
    memory until the end, so that writing it evicts nothing. It is all that the kernel keeps there, because
    the driver takes shared memory for as many blocks as could run out of L1, and L1 is being measured.

    One thread walks. The block's other warps would load each line again, which changes what L1 evicts: a walk
    of 256 KiB then took 28% longer on an H200.
    """

    def kernel(table: Any, warm_up: Any, out: Any, log: Any) -> None:
        def follow(index: jax.Array, count: Any) -> Any:
            return jax.lax.fori_loop(0, count, lambda _, index: table[index], index)

        def timed(segment: jax.Array, index: jax.Array) -> Any:
            began, first_cycle = _read("globaltimer_lo", index), _read("clock", index)
            index = table[index] if loads == 1 else follow(index, loads)
            last_cycle, ended = _read("clock", index), _read("globaltimer_lo", index)
            for row, value in enumerate((index, last_cycle - first_cycle, ended - began)):
                log[row * segments + segment] = value
            return index

        def copy_out(entry: jax.Array, _: None) -> None:
            out[entry] = log[entry]

        @pl.when(ptx.thread() == 0)
        def _walk() -> None:
            jax.lax.fori_loop(0, segments, timed, follow(jnp.int32(0), warm_up[0]))
            jax.lax.fori_loop(0, 3 * segments, copy_out, None)

    result: jax.Array = plgpu.kernel(
        kernel,
        out_type=jax.ShapeDtypeStruct((3 * segments,), jnp.int32),
        scratch_types=[plgpu.SMEM((3 * segments,), jnp.int32)],
        compiler_params=ptx.LANES,
    )(table, warm_up)
    return result.reshape(3, segments)
