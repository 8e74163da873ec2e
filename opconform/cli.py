"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from opconform.errors import UnavailableError, UsageError
from opconform.reports.text import printable

Handler = Callable[[argparse.Namespace], int]
_BACKEND = (
    "a built-in name, a .py file or module (with an optional :NAME), an entry point or array-api:MODULE"
)
_STATUSES = (
    "Exit status: 0 conforms; 1 does not; 2 wrong call or unreadable file; "
    "3 nothing ran, or something asked for by name could not run."
)


def _run_options(parser: argparse.ArgumentParser) -> None:
    select = parser.add_argument_group("selection (each may be repeated)")
    for name, meaning in {
        "backend": f"{_BACKEND} (default: numpy, with numba and cupy if installed)",
        "op": "an operator's name, or a glob",
        "dtype": "such as float32",
        "mode": "eager or compiled",
        "platform": "such as x86_cpu",
    }.items():
        select.add_argument(f"--{name}", action="append", help=meaning)
    select.add_argument("--without", action="append", metavar="ASPECT", help="leave an aspect out")
    select.add_argument("--also", action="append", metavar="ASPECT", help="add errors or promotion")
    parser.add_argument("--level", type=int, help="0 the merge gate (default), 1 nightly, 2 exhaustive")
    parser.add_argument("--seed", type=int, help="seed of the generated cases (default: 0)")
    parser.add_argument("-n", "--workers", help="worker processes (default: auto)")
    parser.add_argument(
        "--tx", action="append", metavar="SPEC", help="a pytest-xdist worker, such as ssh=HOST"
    )
    parser.add_argument("--shard", metavar="I/N", help="run part I of N, counting from 1")
    parser.add_argument("--known", metavar="FILE", help="known failures, in place of each backend's own")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="for one cell (default: 300 at level 0)"
    )
    _verdict_options(parser)


def _verdict_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strict", action=argparse.BooleanOptionalAction, help="fail when a known failure no longer fails"
    )
    parser.add_argument("--out", metavar="DIR", help="folder of the report (default: conformance-report)")


def _run(arguments: argparse.Namespace) -> int:
    from opconform.gate import run, settings

    return run.run(
        {name: getattr(arguments, name) for name in settings.Settings.__struct_fields__}, arguments.argv
    )


def _report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="+", type=Path, metavar="RESULTS", help="results.json, or its folder"
    )
    _verdict_options(parser)


def _report(arguments: argparse.Namespace) -> int:
    from opconform.gate import merge, run, settings, verdict
    from opconform.reports import files

    chosen = settings.resolve({"out": arguments.out, "strict": arguments.strict}, Path.cwd())
    # Rows hold no cycles, and searching them for some makes a large merge half as slow again.
    gc.disable()
    try:
        results, saved = merge.merge(arguments.results)
        out = settings.writable(chosen.out)
        status, said = verdict.decide(results, merge.asked(results.run), strict=chosen.strict)
        results.run.problems = said
        files.write(results, out, saved)
        run.conclude(results, out, said)
    finally:
        gc.enable()
    return status


def _diff_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the results before the change")
    parser.add_argument("new", type=Path, metavar="NEW", help="the results after it")
    parser.add_argument("--markdown", action="store_true", help="write Markdown, for a pull request")


def _diff(arguments: argparse.Namespace) -> int:
    from opconform.gate import merge
    from opconform.reports import diff

    changes = diff.compare(merge.load(arguments.old), merge.load(arguments.new))
    print((changes.markdown() if arguments.markdown else changes.text()).rstrip())
    return int(changes.regressed)


def _accept_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="results.json, or its folder")
    parser.add_argument("--known", metavar="FILE", help="the file to update or create")


def _accept(arguments: argparse.Namespace) -> int:
    from opconform.gate import accept, merge, settings

    if not (path := settings.resolve({"known": arguments.known}, Path.cwd()).known):
        raise UsageError("Name the file to write with --known FILE, or as `known` in [tool.opconform].")
    return accept.accept(merge.load(arguments.results), Path(path))


def _replay_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case", type=Path, metavar="CASE", help="a .npz file from a report's failures folder")
    parser.add_argument("--backend", help=f"{_BACKEND} (default: the one that failed)")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="default: 300")


def _replay(arguments: argparse.Namespace) -> int:
    from opconform.gate import replay, settings

    return replay.replay(
        arguments.case, arguments.backend, settings.resolve({"timeout": arguments.timeout}, Path.cwd())
    )


def _sweep_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", required=True, help=_BACKEND)
    parser.add_argument("--op", required=True, help="a unary elementwise operator, or a binary one in 8 bits")
    parser.add_argument("--dtype", required=True, help="of 32 bits at most")
    parser.add_argument("--mode", help="default: the backend's first")
    parser.add_argument("--platform", help="default: the backend's first that is here")
    parser.add_argument("--without", action="append", metavar="ASPECT", help="such as subnormal or nan")
    parser.add_argument("-n", "--workers", help="worker processes (default: one for each core)")
    parser.add_argument("--known", metavar="FILE", help="known failures, in place of the backend's own")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for 2^25 inputs (default: 300)")
    parser.add_argument("--out", metavar="DIR", help="folder of the report (default: conformance-report)")


def _sweep(arguments: argparse.Namespace) -> int:
    from opconform.gate import settings, sweep

    given = {name: getattr(arguments, name, None) for name in settings.Settings.__struct_fields__}
    return sweep.sweep(given, arguments.argv)


def _list_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write a JSON list")


def _list(arguments: argparse.Namespace) -> int:
    import json

    from opconform import catalogue

    ops = sorted(catalogue.operators().values(), key=lambda op: (op.family, op.name))
    if arguments.json:
        fields = ("name", "family", "dtypes")
        rows = [
            {**{field: getattr(op, field) for field in fields}, "attributes": [*op.attributes]} for op in ops
        ]
        print(json.dumps(rows, indent=1))
        return 0
    for op in ops:
        print(f"{op.name:<24} {op.family:<14} {' '.join(op.dtypes)}")
    return 0


# By name: the line of help, what adds the options, and what runs the command.
COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None], Handler]] = {
    "run": ("Run the gate and write a report.", _run_options, _run),
    "report": ("Merge results files and render them.", _report_options, _report),
    "diff": ("Show regressions and fixes; exit 1 on a regression.", _diff_options, _diff),
    "accept": ("Record a run's failures as known.", _accept_options, _accept),
    "replay": ("Run one saved failure again.", _replay_options, _replay),
    "sweep": ("Try every input of an elementwise operator.", _sweep_options, _sweep),
    "list": ("List the operators and their dtypes.", _list_options, _list),
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"opconform {version('opconform')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="opconform", description="A conformance gate for tensor operators.", epilog=_STATUSES
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (summary, add_options, handler) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, epilog=_STATUSES)
        command.set_defaults(handler=handler, argv=argv)
        add_options(command)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = arguments.handler(arguments)
        sys.stdout.flush()
    except (UsageError, UnavailableError) as error:
        print(f"opconform: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 3
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does, and Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
