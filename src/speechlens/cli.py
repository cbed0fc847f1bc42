"""The command line's arguments. It imports nothing heavy, so `--help` answers at once."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from speechlens.errors import UserError

_MODELS = "transformer (the default), classical, bert or acoustic; repeat it to compare"


def _folds(value: str) -> int | str:
    return value if value == "loo" else int(value)


def _add_transcript_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--speaker", metavar="NAME", help="whose speech to analyse")
    command.add_argument("--task", metavar="NAME", help="which task of a CHAT file to analyse")
    add = command.add_argument_group("who speaks in a recording without a transcript").add_argument
    add("--single-speaker", action="store_true", default=None, help="only the participant")
    add("--channel", metavar="left|right|N", help="the participant is alone on this channel")
    add("--stretches", metavar="0:05-1:10,...", help="the participant is alone at these times")


def _add_cohort_options(command: argparse.ArgumentParser) -> None:
    _add_transcript_options(command)
    add = command.add_argument_group("reading a cohort").add_argument
    add("--id-column", metavar="NAME", help="the column of participant ids")
    add("--label-column", metavar="NAME", help="the column of labels")
    add("--text-column", metavar="NAME", help="the column of transcripts, or of their files")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--participant-from", choices=["name", "prefix", "folder"], help="who is who in a folder")
    add("--label-from", choices=["folder", "chat"], help="subfolders, or the group in @ID")


def _add_study_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--out", required=True, type=Path, metavar="RUN", help="the folder to write or resume")
    add("--model", action="append", dest="models", metavar="NAME", help=_MODELS)
    add("--protocol", choices=["standard", "paper"], help="default: standard")
    add("--folds", type=_folds, metavar="N|loo", help="default: 10")
    add("--repeats", type=int, metavar="N", help="default: 3 (paper: 10)")
    add("--epochs", type=int, metavar="N", help="epochs of tuning; default: 0 (paper: 16)")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--encoder", metavar="NAME", help="a Hugging Face name or a folder")
    add("--tagger", metavar="NAME", help="a spaCy pipeline's name or folder")
    add("--explainer", choices=["fast", "eli5", "lime", "none"], help="default: fast")
    add("--lime-samples", type=int, metavar="N", help="masked texts for each explanation")
    add("--labels", metavar="A,B", help="compare only these labels")
    add("--positive", metavar="LABEL", help="the label that sensitivity refers to")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster; default: this computer")
    add("--config", type=Path, metavar="FILE.toml", help="settings; options override them")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="speechlens",
        description="Find and explain the marks that brain disease leaves in speech. "
        "Research software: not for diagnosis.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *paths: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        for path in paths:
            many = "+" if path.endswith("s") else None
            added.add_argument(path, type=Path, nargs=many, metavar=path.removesuffix("s").upper())
        return added

    demo = command("demo", "build the example run and open the dashboard")
    demo.add_argument("--out", type=Path, metavar="RUN", help="default: in your cache folder")
    demo.add_argument("--acoustic", action="store_true", help="with synthetic recordings")
    read = command("read", "print the words as they will be analysed", "file")
    align = command("align", "write a recording's words and phones for Praat", "file")
    align.add_argument("--out", required=True, type=Path, metavar="FILE.TextGrid")
    for one_file in (read, align):
        _add_transcript_options(one_file)
    check = command("check", "say what was read, and what would spoil a study", "cohort")
    _add_cohort_options(check)
    run = command("run", "cross-validate, explain and store a study", "cohort")
    _add_study_options(run)
    _add_cohort_options(run)
    for studying in (check, run):
        studying.add_argument("--language", metavar="CODE", help="of the speech; default: en")
    features = command("features", "write each sample's measures, for R or SPSS", "cohort")
    features.add_argument(
        "--set", required=True, dest="feature_set", choices=["classical", "acoustic"]
    )
    features.add_argument("--out", required=True, type=Path, metavar="FILE.csv")
    features.add_argument("--tagger", metavar="NAME", help="a spaCy pipeline's name or folder")
    _add_cohort_options(features)
    predict = command("predict", "predict and explain new samples", "run", "files")
    predict.add_argument("--model", metavar="NAME", help="default: the first that can take it")
    for pairing in (align, predict):
        pairing.add_argument("--transcript", type=Path, metavar="FILE", help="the recording's")
    predict.add_argument("--seed", type=int, metavar="N", help="for the explanation's masks")
    predict.add_argument("--report", type=Path, metavar="FILE.html", help="also write a report")
    _add_cohort_options(predict)
    evaluate = command("evaluate", "score the final model on another cohort", "run", "cohort")
    _add_cohort_options(evaluate)
    export = command("export", "write the run's tables as CSV, with the study report", "run")
    export.add_argument("--out", required=True, type=Path, metavar="DIR")
    flag = partial(export.add_argument, action="store_true")
    flag("--shareable", help="instead, write a run of aggregates only, for outside readers")
    flag("--model-only", help="the same, with the final model, for a clinic")
    dashboard = command("dashboard", "browse runs and start studies, on this computer only")
    dashboard.add_argument("runs", type=Path, nargs="*", metavar="RUN")
    serve = command("serve", "serve runs to a team, with sign-in")
    serve.add_argument("--config", required=True, type=Path, metavar="FILE.toml")
    for serving in (demo, dashboard):
        serving.add_argument("--port", type=int, metavar="N", help="default: 8501 or the next free")
    for printing in (check, predict, evaluate):
        printing.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    from speechlens import commands

    # Importing torch makes millions of objects that live on. Searching them for garbage, while
    # starting and again on exit, takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a locale's own may lack the speaker's letters
    try:
        getattr(commands, arguments.command)(arguments)
    except UserError as error:
        print(f"speechlens: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        return 0
    except OSError as error:
        print(f"speechlens: {error.filename or 'A file'}: {error.strerror}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nspeechlens: Stopped. The same command resumes a run.", file=sys.stderr)
        return 130
    return 0
