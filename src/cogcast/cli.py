"""The `cogcast` command. Each subcommand is imported only when it is called, so that help is instant."""

import argparse
import importlib
import sys
from importlib.metadata import version
from pathlib import Path

from cogcast.bundle import ROOT
from cogcast.errors import StudyError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cogcast", description="From an ADNI download to cross-validated Alzheimer's models."
    )
    parser.add_argument("--version", action="version", version=f"cogcast {version('cogcast')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str, **options: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, allow_abbrev=False, **options)  # type: ignore[arg-type]

    init = add("init", "start a study folder with a commented config.yaml")
    init.add_argument("folder", type=Path, metavar="DIR")
    studies = ["demo", *sorted(path.stem for path in (ROOT / "workflow" / "studies").glob("*.yaml"))]
    init.add_argument("--study", choices=studies, default="demo", help="the study to start from; default: demo")
    add("check", "say what the download holds, what it lacks, and how many people each task would get")
    add("missing", "list the image ids that the study still needs, for IDA's search").add_argument(
        "--output", type=Path, default=Path("missing_images.txt"), metavar="FILE", help="default: %(default)s"
    )
    add("fetch", "download the files of IDA's URL list into the source folder").add_argument(
        "url_list", type=Path, metavar="URL_LIST"
    )
    add(
        "run",
        "run the workflow",
        usage="cogcast run [TARGET] [Snakemake options]",
        epilog="Targets: manifest, features, cohorts, evaluate, report (default). "
        "It uses all cores unless --cores says otherwise; -n shows what would run.",
    )
    return parser


def main() -> None:
    parser = _parser()
    known, rest = parser.parse_known_args()
    arguments = vars(known)
    command = arguments.pop("command")
    if command == "run":
        arguments["options"] = rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        importlib.import_module(f"cogcast.commands.{command}").run(**arguments)
    except (StudyError, OSError) as error:
        sys.exit(f"cogcast: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
