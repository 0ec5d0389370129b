"""What is right but slow."""

from collections.abc import Iterator, Sequence

from ..compiler.compile import kernel_resources
from ..compiler.kernel import Kernel
from ..model.device import SIMULATED_DEVICE
from ..model.errors import WarpLensError
from ..model.finding import Element, Finding, Kind
from ..model.geometry import WARP_SIZE
from ..model.plan import Plan
from .occupancy import occupancy
from .trace import LaunchTrace

WASTEFUL_SECTORS = 2.5  # times the least
MANY_SECTORS = 6  # for each request
MANY_WAYS = 1.5
FEW_WORKING = 0.4
LOW_OCCUPANCY = 0.5


def launch_hints(plan: Plan, position: int, trace: LaunchTrace, kernel: Kernel) -> Iterator[Finding]:
    about = "about " if trace.sampled else ""
    note = " (sampled)" if trace.sampled else ""
    for line, traffic in trace.traffic.lines.items():
        requests, sectors = (
            traffic.load_requests + traffic.store_requests,
            traffic.load_sectors + traffic.store_sectors,
        )
        if requests and sectors >= max(WASTEFUL_SECTORS * traffic.least_sectors, MANY_SECTORS * requests):
            message = (
                f"On line {line} a warp's request touches {about}{sectors / requests:.3g} sectors{note}, where "
                f"{traffic.least_sectors / requests:.3g} would hold its data. "
                "Let threadIdx.x run along neighbouring addresses."
            )
            yield Finding(Kind.UNCOALESCED_ACCESS, message, (line,), requests, position)
        if (ways := traffic.conflict_ways or 1) >= MANY_WAYS:
            message = (
                f"On line {line} lanes want different words of one bank, so a shared request takes {about}{ways:.3g} "
                f"passes{note}. Pad each row by one element, or let neighbouring lanes use neighbouring words."
            )
            yield Finding(Kind.BANK_CONFLICTS, message, (line,), traffic.bank_conflicts, position)

    launch, threads = trace.launch, trace.threads
    busy = threads.working + threads.faulting + threads.margin
    if threads.launched > WARP_SIZE and busy < FEW_WORKING * threads.launched:
        message = (
            f"Most threads store nothing: {threads}. Idle warps cost little if they leave at once, "
            "but a grid that fits the work starts fewer blocks."
        )
        yield Finding(Kind.IDLE_WARPS, message, (), threads.idle, position)
    if spare := -launch.block.volume % WARP_SIZE:
        message = (
            f"A block of {launch.block.volume} thread{'s' * (launch.block.volume > 1)} leaves {spare} "
            f"lane{'s' * (spare > 1)} of its last warp empty. For speed, use a multiple of {WARP_SIZE}."
        )
        yield Finding(Kind.PARTIAL_WARP, message, (), spare, position)
    yield from _low_occupancy(plan, position, trace, kernel)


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
