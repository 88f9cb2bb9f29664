"""Read, write and copy as one Mosaic GPU kernel that times itself.

The array's place and size are read at run time, so the compiler cannot know that an address comes round again:
it can neither hoist a load nor drop a store. The array is passed by address, since a shape would be compiled in.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

from report.kinds.stream.launch import FACTOR, LOG_FIELDS, Orders, Shape
from report.measure import ptx

_LOADS = {"shared": "ld.shared", "L1": "ld.global.ca", "L2": "ld.global.cg"}
_STORES = {"shared": "st.shared", "L2": "st.global"}
_NOW = "mov.u64 now, %globaltimer;"

Base = Sequence[jax.Array]
"""An address: one word in shared memory, and the low and high words in global memory."""


def _addressed(instruction: str, width: int, base: Base) -> str:
    """The operands are `width` words, then an index, the bytes between indices, and the base."""
    words = ", ".join(f"${number}" for number in range(width))
    index, spacing, low, high = (f"${width + number}" for number in range(4))
    if len(base) == 1:
        address = f".reg .u32 at; mad.lo.u32 at, {index}, {spacing}, {low};"
    else:
        address = f".reg .u64 at; mov.b64 at, {{{low}, {high}}}; mad.wide.u32 at, {index}, {spacing}, at;"
    operands = f"{{{words}}}, [at]" if instruction.startswith("ld") else f"[at], {{{words}}}"
    return f"{{ {address} {instruction}{'.v4' if width == 4 else ''}.u32 {operands}; }}"


def _load(route: str, width: int, base: Base, index: jax.Array, spacing: jax.Array) -> Sequence[jax.Array]:
    return ptx.run(_addressed(_LOADS[route], width, base), index, spacing, *base, results=width)


def _store(route: str, words: Sequence[jax.Array], base: Base, index: jax.Array, spacing: jax.Array) -> None:
    ptx.run(_addressed(_STORES[route], len(words), base), *words, index, spacing, *base)


def _record(log: Any, block: jax.Array, instruction: str, *operands: jax.Array) -> None:
    """Blocks take turns at the log's rows, so that they do not queue for one."""
    row = f".reg .u64 row, now; mad.wide.u32 row, $1, {4 * LOG_FIELDS}, $0;"
    ptx.run(f"{{ {row} {instruction} }}", log, block % (log.shape[0] // LOG_FIELDS), *operands)


def _move(words: jax.Array, threads: int, source: tuple[str, Base], destination: tuple[str, Base]) -> None:
    """Between global and shared memory, untimed."""
    thread, word = ptx.thread(), jnp.uint32(4)

    @pl.loop(0, ((words + (threads - 1) - thread) // threads).astype(jnp.int32))
    def _word(turn: jax.Array) -> None:
        index = turn.astype(jnp.uint32) * threads + thread
        _store(destination[0], _load(source[0], 1, source[1], index, word), destination[1], index, word)

    ptx.barrier()


def _stream(shape: Shape, orders: Orders[jax.Array], first: jax.Array, source: Base, destination: Base) -> Any:
    """One thread's accesses. Returns the sum of all words that it read, or of the first word of each store."""
    count, spacing = orders.accesses, orders.spacing
    step = shape.threads % count

    def words_for(index: jax.Array) -> Sequence[jax.Array]:
        if shape.operation != "write":
            return _load(shape.route, shape.width, source, index, spacing)
        word = index * (spacing // 4 * jnp.uint32(FACTOR)) + orders.seed
        return [word + jnp.uint32(number * FACTOR % 2**32) for number in range(shape.width)]

    def turn(_: jax.Array, carried: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        (index, total), in_flight = carried, []
        for access in range(1, shape.unroll + 1):
            in_flight.append((index, words_for(index)))
            index += step
            if shape.wraps_mid_turn or access == shape.unroll:
                index = jnp.minimum(index, index - count)  # Unsigned, so this wraps at the array's end.
        for place, words in in_flight:
            if shape.operation != "read":
                _store(shape.route, words, destination, place, spacing)
            total = sum(words if shape.operation == "read" else words[:1], total)
        return index, total

    return jax.lax.fori_loop(0, orders.turns.astype(jnp.int32), turn, (first % count, jnp.uint32(0)))[1]


@functools.cache
def kernel(shape: Shape) -> jax.stages.Wrapped:
    """`(orders, log) -> log`, both uint32. A row of the log gathers its blocks' first start, last end and sum."""

    def block_of(log: Any, given: Any, *shared: Any) -> None:
        orders = Orders(*(given[field] for field in range(len(Orders._fields))))
        block, thread = ptx.word("mov.u32 $0, %ctaid.x;"), ptx.thread()
        array: Base = (orders.source_low, orders.source_high)
        source: Base = array
        destination: Base = (orders.destination_low, orders.destination_high)
        if shared:
            source = (ptx.word("mov.u32 $0, $1;", *shared),)
            destination = (source[0] + (orders.destination_low - orders.source_low),)
            _move(orders.words, shape.threads, ("L2", array), ("shared", source))

        pl.when(thread == 0)(lambda: _record(log, block, f"{_NOW} red.global.min.u64 [row], now;"))
        total = _stream(shape, orders, block * orders.between_blocks + thread, source, destination)
        if shape.operation == "read":
            for distance in (16, 8, 4, 2, 1):
                total += ptx.word(f"shfl.sync.bfly.b32 $0, $1, {distance}, 31, -1;", total)
        reports = thread % ptx.WARP == 0 if shape.operation == "read" else thread == 0
        pl.when(reports)(lambda: _record(log, block, "red.global.add.u32 [row+16], $2;", total))
        ptx.barrier()
        pl.when(thread == 0)(lambda: _record(log, block, f"{_NOW} red.global.max.u64 [row+8], now;"))

        if shared and shape.operation != "read":
            _move(orders.words, shape.threads, ("shared", source), ("L2", array))

    def call(orders: jax.Array, empty_log: jax.Array) -> Any:
        log = jax.new_ref(empty_log)
        plgpu.kernel(
            lambda *refs: block_of(log, *refs),
            scratch_types=[plgpu.SMEM((shape.shared_words,), jnp.uint32)] if shape.route == "shared" else [],
            grid=(shape.blocks,),
            grid_names=("block",),
            num_threads=shape.threads // ptx.WARPGROUP,
            thread_name="warpgroup",
            compiler_params=ptx.LANES,
        )(orders)
        return jax.freeze(log)

    return jax.jit(call, donate_argnums=1)
