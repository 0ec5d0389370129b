"""What is right but slow."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...compiler.compile import kernel_resources
from ...compiler.kernel import Kernel
from ...model.device import SIMULATED_DEVICE
from ...model.errors import WarpLensError
from ...model.finding import Element, Finding, Kind
from ...model.geometry import WARP_SIZE
from ...model.plan import Plan
from ...simulator.program import Program
from ...simulator.state import Use
from ..occupancy import occupancy
from ..trace import LaunchTrace
from ..traffic import LineTraffic

WASTEFUL_SECTORS = 2.5  # times the least
MANY_SECTORS = 6  # for each request
MANY_WAYS = 1.5
FEW_WORKING = 0.4
LOW_OCCUPANCY = 0.5


def _uncoalesced(traffic: LineTraffic, about: str) -> tuple[str, int]:
    """The message for the line's loads or stores, whichever waste more, and their requests."""
    least_loads = traffic.least_sectors - traffic.least_store_sectors
    ways = [
        ("load", traffic.load_requests, traffic.load_sectors, least_loads),
        ("store", traffic.store_requests, traffic.store_sectors, traffic.least_store_sectors),
    ]
    for name, requests, sectors, least in sorted(ways, key=lambda way: way[3] - way[2]):
        if requests and sectors >= max(WASTEFUL_SECTORS * least, MANY_SECTORS * requests):
            return (
                f"On line {traffic.line} a warp's {name} touches {about}{sectors / requests:.3g} sectors, where "
                f"{least / requests:.3g} would hold its data. Let threadIdx.x run along neighbouring addresses."
            ), requests
    return "", 0


def _idle_threads_leave_early(trace: LaunchTrace, program: Program) -> bool:
    """A thread that stores nothing may still search or vote. One that ends before the first access cannot."""
    before = itertools.takewhile(lambda op: op.site.use == Use.OTHER, program.ops[program.entry :])
    steps, warps = trace.activity.thread_steps, trace.activity.warps
    idle = steps.size - int(np.bitwise_count(warps["working"]).sum())
    return 2 * int(np.count_nonzero(steps <= sum(op.weight for op in before) + 1)) >= idle


def _idle_warps(position: int, trace: LaunchTrace, program: Program) -> Iterator[Finding]:
    threads = trace.threads
    busy = threads.working + threads.faulting + threads.margin
    few = threads.launched > WARP_SIZE and busy < FEW_WORKING * threads.launched
    if few and _idle_threads_leave_early(trace, program):
        if (trace.activity.working + trace.activity.faulting).all():
            remedy = (
                "A warp takes as long for one lane as for 32: share the work out, or use a smaller block."
            )
        else:
            remedy = "Idle warps cost little if they leave at once, but a grid that fits the work starts fewer blocks."
        yield Finding(
            Kind.IDLE_WARPS, f"Most threads do nothing: {threads}. {remedy}", (), threads.idle, position
        )


def launch_hints(plan: Plan, position: int, trace: LaunchTrace, program: Program) -> Iterator[Finding]:
    about = "an estimated " * trace.sampled
    # How CUB lays out its own storage is not for the user to mend.
    own_lines = {
        op.site.line for op in program.ops if op.size and not (op.in_other_space or op.site.in_library)
    }
    for line, traffic in trace.traffic.lines.items():
        message, requests = _uncoalesced(traffic, about)
        if message:
            yield Finding(Kind.UNCOALESCED_ACCESS, message, (line,), requests, position)
        if (ways := traffic.conflict_ways or 1) >= MANY_WAYS and line in own_lines:
            message = (
                f"On line {line} lanes want different words of one bank, so shared memory needs {about}{ways:.3g} "
                "passes where one would do. Pad each row by one element, or let neighbouring lanes use "
                "neighbouring words."
            )
            yield Finding(Kind.BANK_CONFLICTS, message, (line,), traffic.bank_conflicts, position)

    yield from _idle_warps(position, trace, program)
    launch = trace.launch
    if spare := -launch.block.volume % WARP_SIZE:
        message = (
            f"A block of {launch.block.volume} thread{'s' * (launch.block.volume > 1)} leaves {spare} "
            f"lane{'s' * (spare > 1)} of its last warp empty. For speed, use a multiple of {WARP_SIZE}."
        )
        yield Finding(Kind.PARTIAL_WARP, message, (), spare, position)
    yield from _low_occupancy(plan, position, trace, program.kernel)


def _low_occupancy(plan: Plan, position: int, trace: LaunchTrace, kernel: Kernel) -> Iterator[Finding]:
    launch, device = trace.launch, SIMULATED_DEVICE
    if launch.grid.volume <= device.multiprocessors:
        return
    try:
        resources = kernel_resources(plan.source, launch.kernel, device.architecture)
    except WarpLensError:
        return  # the assembler's refusal is reported where the kernel is run
    found = occupancy(
        device, launch.block.volume, resources.registers, resources.shared_bytes + launch.shared_bytes
    )
    if found.share < LOW_OCCUPANCY and launch.grid.volume > device.multiprocessors * found.blocks_per_sm:
        message = (
            f"On an {device.name}, an SM holds only {found.warps_per_sm} of its {device.warps_per_sm} warps, "
            f"limited by {found.limited_by}. With so few, it has little to do while they wait for memory."
        )
        yield Finding(Kind.LOW_OCCUPANCY, message, (kernel.line,), 1, position)


def unread_inputs(
    plan: Plan, launches: Sequence[LaunchTrace], kernels: Sequence[Kernel]
) -> Iterator[Finding]:
    passed = {
        launch.arguments.get(parameter.name)
        for launch, kernel in zip(plan.launches, kernels, strict=True)
        for parameter in kernel.parameters
    }
    for name, buffer in plan.buffers.items():
        used = any(launch.touches[name].read or launch.touches[name].written for launch in launches)
        if buffer.role == "input" and buffer.size and name in passed and not used:
            message = f"No thread reads {name}. Is another array used in its place?"
            yield Finding(Kind.UNREAD_INPUT, message, (), buffer.size, element=Element(name, 0))
