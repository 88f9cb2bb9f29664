"""The shape of a launch on a GPU, and the sum that it must report."""

from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np

from report.core.units import KI, MI
from report.kinds.stream import contents
from report.kinds.stream.layout import VECTOR, WORD, Layout
from report.measure.data import Array

Route = Literal["shared", "L1", "L2"]
"""Where a load looks first."""
FACTOR = 0x9E3779B1
"""A write stores the word's index times this, plus a seed. It is odd, so no two words are alike."""
WHOLE_PASS_BYTES = 256 * MI
"""For each multiprocessor in a launch of whole passes: about a millisecond."""
TOO_LITTLE_TO_DIVIDE = 8 * KI
"""For each multiprocessor. They then ask L2 for the same lines however the array is divided, and are served faster
the better they keep in step. Whole passes keep them in step; over twice as much, they drift and the rate scatters."""
LOG_ROWS, LOG_FIELDS = 256, 8
"""A row's words are a 64-bit start, a 64-bit end, a sum, and padding to a sector."""

Word = TypeVar("Word")


class Orders(NamedTuple, Generic[Word]):
    """What the kernel reads at run time."""

    source_low: Word
    source_high: Word
    destination_low: Word
    destination_high: Word
    accesses: Word
    spacing: Word
    """Bytes from one access to the next."""
    turns: Word
    between_blocks: Word
    seed: Word
    words: Word
    """In the whole array."""


@dataclass(frozen=True)
class Shape:
    """All that is compiled in. The array's place and size are not, so a few kernels serve a whole sweep."""

    operation: str
    width: int
    route: Route
    blocks: int
    threads: int
    unroll: int
    """Accesses that a thread has in flight."""
    shared_words: int = 0
    wraps_mid_turn: bool = True
    """Whether the array may end between two accesses of one turn. Checking costs the fastest reads up to 5%."""


@dataclass(frozen=True)
class Launch:
    """The threads go round and round the array."""

    layout: Layout
    shape: Shape
    turns: int
    """Of each thread's loop."""
    whole_passes: bool = False
    """Whether every block takes the same stretch of the array. Otherwise each takes the next."""

    @property
    def stretch(self) -> int:
        """The accesses of one block."""
        return self.shape.threads * self.shape.unroll * self.turns

    @property
    def between_blocks(self) -> int:
        return 0 if self.whole_passes else self.stretch

    @property
    def asked(self) -> int:
        """Bytes."""
        return self.shape.blocks * self.stretch * self.layout.asked // self.layout.accesses

    def orders(self, address: int, seed: int) -> Array:
        layout = self.layout
        source, destination = address, address + layout.offset * WORD
        orders = Orders(
            source_low=source % 2**32,
            source_high=source >> 32,
            destination_low=destination % 2**32,
            destination_high=destination >> 32,
            accesses=layout.accesses,
            spacing=WORD * layout.width * layout.stride,
            turns=self.turns,
            between_blocks=self.between_blocks,
            seed=seed,
            words=layout.spanned // WORD,
        )
        return np.array(orders, np.uint32)

    def total(self, period: Array, seed: int) -> int:
        """The sum of every word read; or of the first word of every store by each block's first thread."""
        layout, blocks = self.layout, self.shape.blocks
        repeats, length = (blocks, self.stretch) if self.whole_passes else (1, blocks * self.stretch)
        if layout.operation == "read":
            passes, rest = divmod(length, layout.accesses)
            whole, part = (contents.total(period, 0, layout.stride, n * layout.width) for n in (layout.accesses, rest))
            return repeats * (passes * whole + part) % contents.WORDS
        places = np.arange(0, length, self.shape.threads, dtype=np.uint32) % layout.accesses
        places *= layout.width * layout.stride
        stored = period[places % len(period)] if layout.operation == "copy" else places * FACTOR + seed
        return repeats * int(stored.sum(dtype=np.uint64)) % contents.WORDS


def plan(layout: Layout, route: Route, multiprocessors: int, shared_bytes: int, l2_bytes: int) -> Launch:
    """The shapes are the best of those tried on an H100 and an H200. A smaller card gets fewer blocks."""
    if route == "shared":  # With nearly all of a block's shared memory, there is one on each multiprocessor.
        shape = Shape(layout.operation, layout.width, route, multiprocessors, 512, 8, shared_bytes // WORD)
    elif route == "L1":
        shape = Shape(layout.operation, layout.width, route, 24 * multiprocessors, 256, 8)
    elif layout.operation == "read" and layout.spanned <= TOO_LITTLE_TO_DIVIDE * multiprocessors:
        threads, unroll = 1024, 8
        wraps = layout.accesses % (threads * unroll) != 0
        shape = Shape(layout.operation, layout.width, route, multiprocessors, threads, unroll, wraps_mid_turn=wraps)
    else:
        return _divided(layout, multiprocessors, l2_bytes)
    accesses = WHOLE_PASS_BYTES // (WORD * VECTOR) // layout.sides * multiprocessors
    return Launch(layout, shape, accesses // (shape.blocks * shape.threads * shape.unroll), whole_passes=True)


def _divided(layout: Layout, multiprocessors: int, l2_bytes: int) -> Launch:
    """Blocks are short and the card hands them out in order, which keeps all threads near each other in the array.

    Blocks that stay and stride through it drift apart, and wrote a quarter slower. Even a second turn costs a read
    of memory 1%. But a block's start and end take time too, so the faster its accesses are, the more it makes.
    """
    if layout.spanned <= l2_bytes:
        blocks_on_each, unroll, least_turns = 512, 8, 4
    elif layout.width == 1:
        blocks_on_each, unroll, least_turns = 512, 8, 4 if layout.operation == "write" else 1
    else:
        in_memory = {"read": (1024, 8, 1), "write": (2048, 1, 4), "copy": (4096, 1, 2)}
        blocks_on_each, unroll, least_turns = in_memory[layout.operation]
    shape = Shape(layout.operation, layout.width, "L2", blocks_on_each * multiprocessors, 256, unroll)
    return Launch(layout, shape, max(least_turns, -(-layout.accesses // (shape.blocks * shape.threads * unroll))))
