"""The sectors and bank conflicts of each source line."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..simulator.machine import Machine
from ..simulator.state import Use

SECTOR_BYTES = 32
BANKS = 32


@dataclass(frozen=True)
class LineTraffic:
    line: int
    load_requests: int
    load_sectors: int
    store_requests: int
    store_sectors: int
    least_sectors: int  # if every request were contiguous
    shared_requests: int
    bank_conflicts: int
    least_store_sectors: int  # the stores' part of `least_sectors`
    least_passes: int  # of the shared requests; a wide one needs two or four

    @property
    def sectors_per_request(self) -> float | None:
        requests = self.load_requests + self.store_requests
        return (self.load_sectors + self.store_sectors) / requests if requests else None

    @property
    def conflict_ways(self) -> float | None:
        """1.0 where there is no conflict."""
        return 1 + self.bank_conflicts / self.least_passes if self.least_passes else None


@dataclass(frozen=True)
class Traffic:
    lines: Mapping[int, LineTraffic]

    @property
    def global_load_sectors(self) -> int:
        return sum(line.load_sectors for line in self.lines.values())

    @property
    def global_store_sectors(self) -> int:
        return sum(line.store_sectors for line in self.lines.values())

    @property
    def shared_bank_conflicts(self) -> int:
        return sum(line.bank_conflicts for line in self.lines.values())

    @property
    def sectors_per_request(self) -> float | None:
        requests = sum(line.load_requests + line.store_requests for line in self.lines.values())
        return (self.global_load_sectors + self.global_store_sectors) / requests if requests else None


def collect_traffic(weighted: Iterable[tuple[Machine, float]]) -> Traffic:
    """Each machine's counts stand for `weight` times as much of the launch."""
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(9))
    for machine, weight in weighted:
        sites = machine["sites"]
        for site in sites[(sites["global_requests"] > 0) | (sites["shared_requests"] > 0)]:
            moved = [site["global_requests"], site["sectors"]]
            moved = [*moved, 0, 0] if site["use"] == Use.READ else [0, 0, *moved]
            counts = [*moved, site["least_sectors"], site["shared_requests"], site["conflicts"]]
            counts += [site["least_sectors"] * (site["use"] != Use.READ), site["least_passes"]]
            sums[int(site["line"])] += weight * np.array(counts, float)
    return Traffic(
        {line: LineTraffic(line, *(round(count) for count in sums[line])) for line in sorted(sums)}
    )
