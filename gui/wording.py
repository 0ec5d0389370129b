"""Words that several views share."""

from warplens.analysis.activity import ThreadState
from warplens.model.finding import ThreadId
from warplens.model.plan import Launch

STATE_WORDS = {
    ThreadState.UNKNOWN: "not simulated in detail yet",
    ThreadState.IDLE: "idle",
    ThreadState.WORKING: "works",
    ThreadState.FAULTING: "faults",
    ThreadState.RACING: "races with another thread",
    ThreadState.UNFINISHED: "still running",
}


def thread_name(launch: Launch, thread: ThreadId) -> str:
    return f"thread {launch.block.name_of(thread.thread)} of block {launch.grid.name_of(thread.block)}"
