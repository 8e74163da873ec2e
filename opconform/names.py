"""The fixed vocabulary, and how a name that a user typed is matched against it."""

import difflib
from collections.abc import Collection, Iterable

from opconform.errors import UsageError

DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
VALUE_ASPECTS = ("values", "precision", "nan", "inf", "zeros", "subnormal", "extremes")
DEFAULT_ASPECTS = ("examples", *VALUE_ASPECTS, "empty", "broadcast", "layout", "large", "state")
OPT_IN_ASPECTS = ("errors", "promotion")
ASPECTS = DEFAULT_ASPECTS + OPT_IN_ASPECTS
KINDS = ("mismatch", "exception", "crash", "timeout", "unjudged")
MODES = ("eager", "compiled")
LEVELS = (0, 1, 2)
PLATFORMS = ("x86_cpu", "arm_cpu", "x86_gpu_training", "x86_ascend_training", "arm_ascend_training")
HARDWARE = ("cpu", "gpu", "ascend")
PROFILES = (
    "half_accumulator",
    "stepwise_half",
    "absolute_tails",
    "approx_div_sqrt",
    "fast_exp",
    "tf32",
    "truncating_accumulator",
    "transform_conv",
    "flush_subnormals",
)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that looks most like `name`, however little."""
    return next(iter(difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0)), None)


def match(what: str, name: object, known: Collection[str]) -> str:
    """The known spelling of `name`, in any letter case. `what` names its kind in the error."""
    typed = str(name).strip().lower()
    if what == "platform":
        typed = typed.removeprefix("platform_")
    for candidate in known:
        if candidate.lower() == typed:
            return candidate
    hint = f" Did you mean {nearest(typed, known)!r}?" if known else " There are none."
    listing = f" Choose from {', '.join(known)}." if 1 < len(known) <= len(ASPECTS) else ""
    raise UsageError(f"Unknown {what} {str(name)!r}.{hint}{listing}")


def match_all(what: str, names: str | Iterable[object] | None, known: Collection[str]) -> tuple[str, ...]:
    """`match` for one name or several, without repeats."""
    listed = [names] if not isinstance(names, Iterable) or isinstance(names, str) else names
    return tuple(dict.fromkeys(match(what, name, known) for name in listed if name is not None))
