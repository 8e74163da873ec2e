"""The source of choices that an input family draws on.

A family is a function from a `Source` to a `Draft`. Every choice has a name, so that the enumerator can
push each one to its boundaries in turn, Hypothesis can draw them, and the shrinker can undo them.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NoReturn

from opconform.dtypes import DType
from opconform.inputs.draft import Draft
from opconform.inputs.narrowing import Narrowing
from opconform.names import match


class Choice(NamedTuple):
    """One decision of a family: a size, or the index of one of `options`."""

    name: str
    least: int
    most: int | None
    # None for a size.
    options: Sequence[Any] | None = None
    # The option that the enumerator takes while it varies something else.
    usual: int = 0
    # A flat or reduced length, which climbs to 2**17.
    long: bool = False
    # A size that the `empty` aspect may set to zero.
    empty: bool = False
    # Options past the first broadcast one operand against another.
    broadcasts: bool = False

    @property
    def is_flag(self) -> bool:
        return self.options is not None and all(isinstance(option, bool) for option in self.options)


Decide = Callable[[Choice], int]
# All that a family can learn. The same answers must give the same draft.
Question = Choice | Literal["dtype", "aspect"]
Trace = dict[str, tuple[Choice, int]]


class RejectedError(Exception):
    """These choices make no valid call."""


class Source:
    def __init__(self, narrowing: Narrowing, ask: Callable[[Question], Any]) -> None:
        self.trace: Trace = {}
        self._ranks = narrowing.ranks
        self._allowed = dict(narrowing.attrs)
        self._ask = ask

    @property
    def dtype(self) -> DType:
        dtype: DType = self._ask("dtype")
        return dtype

    @property
    def aspect(self) -> str:
        aspect: str = self._ask("aspect")
        return aspect

    def size(
        self, name: str, *, least: int = 1, most: int | None = None, long: bool = False, empty: bool = True
    ) -> int:
        """A length. Asking twice for one name gives one answer. The name is shown in diagnoses."""
        if name not in self.trace:
            choice = Choice(name, least, most, long=long, empty=empty and least > 0)
            value = self._ask(choice)
            if not (value == 0 and choice.empty and self.aspect == "empty"):
                value = max(least, value if most is None else min(value, most))
            self.trace[name] = choice, value
        return self.trace[name][1]

    def pick[T](self, name: str, options: Sequence[T], *, usual: int = 0, broadcasts: bool = False) -> T:
        """One of `options`, which go from the simplest to the rarest."""
        if not options:
            self.reject()
        if name not in self.trace:
            choice = Choice(name, 0, len(options) - 1, options, usual % len(options), broadcasts=broadcasts)
            self.trace[name] = choice, self._ask(choice) if len(options) > 1 else 0
        index = self.trace[name][1] % len(options)
        self.trace[name] = self.trace[name][0], index
        return options[index]

    def rank(self, options: Sequence[int] = (1, 2, 3, 4, 5), *, name: str = "rank", usual: int = 2) -> int:
        """The rank of a data tensor, among those that the kernel supports."""
        if self._ranks is not None:
            options = sorted(
                {r for r in self._ranks if r in options or r > max(options) >= 4}, key=_zero_last
            )
        return self.pick(name, options, usual=options.index(usual) if usual in options else 0)

    def supports_rank(self, rank: int) -> bool:
        return self._ranks is None or rank in self._ranks

    def attr[T](self, name: str, options: Sequence[T], *, usual: int = 0) -> T:
        """An attribute's value. A restricted kernel's own values take the place of `options`."""
        if name not in self._allowed:
            return self.pick(name, options, usual=usual)
        allowed = self._allowed[name]
        if all(isinstance(value, str) for value in (*options, *allowed)) and "dtype" not in name:
            allowed = tuple(match(f"value for {name}", value, list(map(str, options))) for value in allowed)
        chosen: T = self.pick(name, allowed)
        return chosen

    def derived[T](self, name: str, build: Callable[[], T]) -> T:
        """An attribute that `build` puts together from other choices, unless the kernel restricts it."""
        return self.pick(name, self._allowed[name]) if name in self._allowed else build()

    def given(self, name: str) -> bool:
        """Whether an optional tensor is passed."""
        options = [bool(value) for value in self._allowed.get(name, (False, True))]
        return self.pick(name, options, usual=-1)

    def reject(self) -> NoReturn:
        raise RejectedError


def _zero_last(rank: int) -> tuple[bool, int]:
    return rank == 0, rank


Family = Callable[[Source], Draft]


def with_attrs(family: Family, attrs: Mapping[str, Sequence[Any]]) -> Family:
    """`family`, and attributes that are independent of its shapes."""

    def build(s: Source) -> Draft:
        draft = family(s)
        for name, values in attrs.items():
            draft.form.attrs[name] = s.attr(name, values if isinstance(values, list | tuple) else [values])
        return draft

    return build
