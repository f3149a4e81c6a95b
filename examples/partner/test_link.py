"""An N port logs in to the partner, which loses words of the link. `bbcredit judge` then judges the port.

    bbcredit generate --out rtl --block port --block partner
    python examples/partner/test_link.py rtl
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.runner import get_results, get_runner
from cocotb.triggers import ClockCycles, RisingEdge


async def call(top: HierarchyObject, task: str, first: int = 0, second: int = 0) -> int:
    """Runs one of the partner's tasks, and returns what it read."""
    top.partner.first.value, top.partner.second.value = first, second
    top.partner.call.value = int.from_bytes(task.encode(), "big")
    await RisingEdge(top.clock)
    await RisingEdge(top.clock)
    while top.partner.call.value.integer:
        await RisingEdge(top.clock)
    return int(top.partner.first.value)


async def counter(top: HierarchyObject, name: str) -> int:
    """The low half of one of the partner's counters, as of its last `print_counters`."""
    tables = json.loads(Path(os.environ["REGISTER_MAP"]).read_text())["tables"]
    rows = (row for table in tables if table["name"] == "counter" for row in table["registers"])
    return await call(top, "read_register", next(row["offset"] for row in rows if row["name"] == name))


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def lost_credit_comes_back(top: HierarchyObject) -> None:
    top.reset.value = 1
    cocotb.start_soon(Clock(top.clock, 18824, "ps").start(start_high=False))
    await ClockCycles(top.clock, 12)
    top.reset.value = 0

    await call(top, "wait_for_link")
    await call(top, "lose_rrdys", 1)
    await call(top, "lose_your_frames", 2)
    await call(top, "send", 12, 64)
    await call(top, "wait_until_sent")
    while not top.has_sent.value:
        await RisingEdge(top.clock)
    await ClockCycles(top.clock, 200)
    await call(top, "print_counters")
    assert await counter(top, "bb_scs_credits_resent") == 2


def main(rtl: Path) -> int:
    here = Path(__file__).parent
    runner = get_runner("icarus")
    sources = [here / "link_top.v", here / "my_port.v", rtl / "bbcredit_port.v", rtl / "bbcredit_partner.v"]
    runner.build(sources=sources, hdl_toplevel="link_top", always=True)
    registers = {"REGISTER_MAP": str(rtl / "bbcredit_registers.json")}
    results = runner.test(Path(__file__).stem, "link_top", plusargs=["-fst"], extra_env=registers)
    tests, failures = get_results(results)
    if failures or not tests:
        return 1
    return subprocess.run(["bbcredit", "judge", str(results.with_name("link.fst"))], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
