"""What the user asks for. Every result carries the request that made it."""

from msgspec import Struct

from .expression import Expression, Number
from .lesson import Lesson, Size, Variant


class Override(Struct, frozen=True):
    """The user's own grid, block or shared memory for one launch. None leaves the variant's."""

    grid: tuple[Expression, ...] | None = None
    block: tuple[Expression, ...] | None = None
    shared_bytes: Expression | None = None


class Request(Struct, frozen=True):
    lesson: Lesson
    variant_name: str = ""
    sizes: dict[str, Number] = {}  # only those that the user set
    overrides: dict[int, Override] = {}  # by the launch's position

    def __repr__(self) -> str:
        return f"<Request {self.target} {self.all_sizes}>"

    @property
    def variant(self) -> Variant:
        return self.lesson.variant(self.variant_name)

    @property
    def target(self) -> str:
        return f"{self.lesson.name}:{self.variant.name}"

    @property
    def size_specs(self) -> dict[str, Size]:
        return self.lesson.sizes | self.variant.sizes

    @property
    def all_sizes(self) -> dict[str, Number]:
        return (
            {name: size.value for name, size in self.size_specs.items()} | self.variant.opens_at | self.sizes
        )
