"""The adapter of a framework that has an array API namespace, layers of its own, and autodiff."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from inspect import Parameter, Signature
from itertools import product
from typing import Any

from opconform import catalogue, names
from opconform import dtypes as dt
from opconform.backend import Backend, Function, Kernel
from opconform.backends import standard
from opconform.backends.standard.table import call
from opconform.spec import Op


def is_floating(value: Any) -> bool:
    return "float" in str(getattr(value, "dtype", ""))


def gradient(autodiff: Any, forward: Function, dy: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The gradient of each floating input, by `torch.func.vjp` or `jax.vjp`, which are called alike."""
    given, many = [*args, *kwargs.values()], isinstance(dy, tuple | list)
    listed = [value if isinstance(value, list) else [value] for value in given]

    def of_floating(*primals: Any) -> Any:
        left = list(primals)
        groups = [[left.pop(0) if is_floating(x) else x for x in group] for group in listed]
        values = [new if isinstance(old, list) else new[0] for new, old in zip(groups, given, strict=True)]
        y = forward(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))
        # Of values and their indices, only the values have a gradient.
        return tuple(y) if many else y[0] if isinstance(y, tuple | list) else y

    _, pull_back = autodiff.vjp(of_floating, *[x for group in listed for x in group if is_floating(x)])
    gradients = pull_back(tuple(dy) if many else dy)
    return gradients[0] if len(gradients) == 1 else gradients


class Adapter:
    """Collects kernels and what is declared of them. Operators are named in strings, between spaces."""

    def __init__(self) -> None:
        self._kernels: dict[str, tuple[Function, bool]] = {}
        self._lacking: defaultdict[str, set[str]] = defaultdict(set)
        # By (operator, dtype, hardware).
        self._profiles: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        # By (operator, dtype).
        self._limits: defaultdict[tuple[str, str], dict[str, Any]] = defaultdict(dict)

    def native[F: Function](self, *ops: str) -> Callable[[F], F]:
        """The kernel calls the framework's own operator, and at most arranges its arguments."""
        return partial(self._add, ops, True)

    def composed[F: Function](self, *ops: str) -> Callable[[F], F]:
        return partial(self._add, ops, False)

    def _add[F: Function](self, ops: Iterable[str], native: bool, kernel: F) -> F:
        self._kernels.update(dict.fromkeys(ops, (kernel, native)))
        return kernel

    def direct(self, module: Any, ops: str = "", **renamed: str) -> None:
        """Functions of `module` that take the operator's arguments as they come."""
        for op, name in ({op: op for op in ops.split()} | renamed).items():
            self.native(op)(partial(call, name, module))

    def lacks(self, dtypes: object, ops: str) -> None:
        """The framework has no kernel for these dtypes, and so no gradient."""
        for op in _names(ops):
            self._lacking[op].update(dt.parse(dtypes))

    def profile(self, profile: str, dtypes: object, ops: str, only: str | None = None) -> None:
        """`only` names the one kind of hardware that it holds on."""
        hardware = names.match_all("hardware", only, names.HARDWARE) or names.HARDWARE
        for key in product(_names(ops), dt.parse(dtypes), hardware):
            self._profiles[key].append(profile)

    def limit(self, ops: str, dtypes: object = dt.ALL, **limits: Any) -> None:
        """Keywords of `Backend.op`, which hold for the gradients too."""
        for key in product(_names(ops), dt.parse(dtypes)):
            self._limits[key].update(limits)

    def _claims(self, op: str) -> standard.Claims:
        forward = op.removesuffix(".grad")
        claims: dict[str, dict[str, Any]] = {}
        for dtype in dt.ALL:
            if dtype not in self._lacking[op] | self._lacking[forward]:
                claim = self._limits[forward, dtype] | self._limits[op, dtype]
                claim["profile"] = {kind: self._profiles[op, dtype, kind] for kind in names.HARDWARE}
                claims.setdefault(repr(claim), claim | {"dtypes": []})["dtypes"].append(dtype)
        return list(claims.values())

    def install(self, backend: Backend, xp: Any, autodiff: Any) -> None:
        """Registers the collected kernels, `xp`'s for the other standard operators, and every gradient."""
        operators = catalogue.operators()
        claims = {op: self._claims(op) for op in operators}
        for op, (kernel, native) in self._kernels.items():
            standard.claim(backend, op, kernel, claims[op], dt.ALL, native=native)
        standard.register(backend, xp, dt.ALL, extras=False, claims=claims)
        forwards = {op: kernel for (op, _, _), kernel in backend.kernels.items()}
        for op, spec in operators.items():
            if spec.forward and (forward := forwards.get(spec.forward.name)):
                kernel = _gradient_kernel(autodiff, spec, forward)
                standard.claim(backend, op, kernel, claims[op], dt.ALL, native=forward.native)


def _gradient_kernel(autodiff: Any, spec: Op, forward: Kernel) -> Function:
    """It names the attributes that `spec` and the forward kernel share. The others keep their defaults."""
    passed, defaults = forward.binding.passed, forward.op.signature.defaults
    fixed = {name: defaults[name] for name in passed if name not in spec.attributes}
    kernel = partial(gradient, autodiff, partial(forward.function, **fixed) if fixed else forward.function)
    named = [Parameter(name, Parameter.KEYWORD_ONLY) for name in passed if name in spec.attributes]
    kernel.__signature__ = Signature([Parameter("tensors", Parameter.VAR_POSITIONAL), *named])  # type: ignore[attr-defined]
    return kernel


def needs(condition: bool, otherwise: str) -> None:
    """Declines a call that the framework documents as unsupported."""
    if not condition:
        raise NotImplementedError(otherwise)


def _names(ops: str) -> list[str]:
    return [catalogue.resolve(op).name for op in ops.split()]
