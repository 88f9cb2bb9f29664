"""How hot a soak makes an NVIDIA card, against pure memory traffic on the same card.

Run as `python -m benchmarks.soak`.
"""

import argparse
import sys
import time
from concurrent.futures import Future

from report.core import sensors
from report.core.units import GI
from report.measure import environment
from report.measure.hardware.nvml import Card

TRAFFIC_SECONDS, TRAFFIC_BYTES = 35, 4 * GI
MOST_COOLER, LEAST_TESTED, LEAST_POWER = 3, 0.9, 0.97


def hottest_under_traffic(card: Card) -> float:
    """Inverts random bits in place."""
    import jax
    import jax.numpy as jnp

    words = jax.random.bits(jax.random.key(0), (TRAFFIC_BYTES // 4,), jnp.uint32)
    invert = jax.jit(jnp.invert, donate_argnums=0)
    end, hottest = time.monotonic() + TRAFFIC_SECONDS, 0.0
    while time.monotonic() < end:
        for _ in range(100):
            words = invert(words)
        hottest = max(hottest, card.memory_temperature() or 0)
        words.block_until_ready()
    return hottest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="of the soak")
    seconds = parser.parse_args().seconds
    environment.adopt()  # Before anything imports JAX.
    from report.measure.hardware import devices
    from report.running import plan, runner

    rig = devices.rig(devices.find("gpu", print)[0], Future(), allow_managed=False, warn=print)
    if not (rig.card and rig.card.memory_temperature() and rig.facts.memory and rig.facts.power_limit):
        sys.exit("error: this needs an NVIDIA card that tells its memory's temperature and its power limit")
    soak = runner.measure(plan.cases([plan.soak_scenario(rig.facts, seconds)])[0], rig)
    if soak.status != "ok":
        sys.exit(f"error: the soak did not end well: {soak.reason}")
    # Second, so that it begins on a warm card and is the harder to match.
    theirs, ours = hottest_under_traffic(rig.card), soak.metrics["memory_temperature"].value
    tested, watts = soak.metrics["tested"].value / rig.facts.memory, sensors.peak(soak, "power") or 0
    print(f"memory: {ours:.0f} °C, and {theirs:.0f} °C under traffic alone; target within {MOST_COOLER}")
    print(f"tested: {tested:.0%} of the memory; target {LEAST_TESTED:.0%}")
    print(f"power: {watts:.0f} W of {rig.facts.power_limit:.0f}; target {LEAST_POWER:.0%}")
    sys.exit(ours < theirs - MOST_COOLER or tested < LEAST_TESTED or watts < LEAST_POWER * rig.facts.power_limit)


if __name__ == "__main__":
    main()
