"""Each command: call the pipeline and print. Imports are local, so each loads only its own."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechlens.errors import UserError, listed
from speechlens.progress import notify
from speechlens.words import term_name

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction
    from speechlens.pipeline.results import Run
    from speechlens.records import Transcript


def _given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _read_options(arguments: Namespace) -> dict[str, Any]:
    from speechlens.pipeline.reading.entries import ReadOptions

    return _given(arguments, (field.name for field in fields(ReadOptions)))


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def _one_sample(path: Path, arguments: Namespace) -> "Transcript":
    from speechlens.pipeline.reading.entries import ReadOptions
    from speechlens.pipeline.reading.recording import read_sample

    transcript = getattr(arguments, "transcript", None)
    return read_sample(path, ReadOptions(**_read_options(arguments)), transcript)


def _heard(transcript: "Transcript", path: Path) -> "Transcript":
    from speechlens.pipeline.audio.hearing import heard
    from speechlens.pipeline.notices import MACHINE_MADE

    try:
        transcript = heard(transcript)
    except UserError as error:
        raise error.at(str(path)) from None
    if transcript.machine_made:
        notify(MACHINE_MADE)
    return transcript


def read(arguments: Namespace) -> None:
    transcript = _one_sample(arguments.file, arguments)
    print(*(transcript.words or _heard(transcript, arguments.file).words))


def align(arguments: Namespace) -> None:
    from speechlens.pipeline.audio.textgrid import as_textgrid
    from speechlens.store import write_new

    transcript = _heard(_one_sample(arguments.file, arguments), arguments.file)
    if not (transcript.recording and (hearing := transcript.recording.hearing)):
        raise UserError(f"{arguments.file}: It is not a recording.")
    write_new({arguments.out: as_textgrid(hearing, transcript.machine_made)})
    notify(f"Wrote {len(hearing.alignment.words)} words to {arguments.out}.")


def check(arguments: Namespace) -> None:
    from speechlens.pipeline.checks import review

    found = review(arguments.cohort, arguments.language or "en", **_read_options(arguments))
    cohort, problems, warnings = found.cohort, found.problems, found.obstacles + found.warnings
    if arguments.json:
        samples = [
            {
                "sample_id": sample.sample_id,
                "participant_id": sample.participant_id,
                "label": sample.label,
                "n_words": len(sample.transcript.words),
                "speaker": sample.transcript.speaker,
                "task": sample.transcript.task,
            }
            for sample in cohort.samples
        ]
        _print_json({"samples": samples, "warnings": warnings, "problems": problems})
    else:
        print(*found.overview(), sep="\n")
        for warning in warnings:
            print(f"Warning: {warning}")
        if not (warnings or problems):
            print("Nothing found that would spoil a study.")
    if problems:
        raise UserError("\n".join(problems))


def run(arguments: Namespace) -> None:
    from speechlens.pipeline import study
    from speechlens.pipeline.reading.cohort import read_cohort
    from speechlens.settings import Settings

    cohort = read_cohort(arguments.cohort, **_read_options(arguments))
    options = _given(arguments, [*Settings.model_fields, "scheduler"])
    _print_results(study.run(cohort, arguments.out, config=arguments.config, **options))
    notify(f"Browse it with: speechlens dashboard {arguments.out}")


def features(arguments: Namespace) -> None:
    from speechlens.pipeline.export import spreadsheet_csv
    from speechlens.pipeline.features import features_table
    from speechlens.pipeline.reading.cohort import read_cohort
    from speechlens.settings import ENGLISH_TAGGER, resolve_settings
    from speechlens.store import write_new

    cohort = read_cohort(arguments.cohort, needs_labels=False, **_read_options(arguments))
    tagger = resolve_settings(tagger=arguments.tagger).tagger or ENGLISH_TAGGER
    table = features_table(cohort, arguments.feature_set, tagger)
    write_new({arguments.out: spreadsheet_csv(table)})
    if (empty := table.isna().sum().drop("label")).any():
        notify(f"Missing values: {listed((f'{name} {n}' for name, n in empty.items() if n), 99)}.")
    notify(f"Wrote {len(table)} rows to {arguments.out}. An empty cell is an undefined value.")


def _print_results(finished: "Run") -> None:
    from speechlens.pipeline.summary import (
        caveats,
        chance_sentence,
        comparison_sentences,
        headline_table,
    )

    print("Held-out participants, with 95% intervals:")
    print(headline_table(finished.metrics).to_string())
    for model, repeat in finished.manifest.explained_repeats.items():
        print(f"{model}, repeat {repeat}. {chance_sentence(finished.chance, model, repeat)}")
    for sentence in comparison_sentences(finished.mcnemar, finished.models):
        print(sentence)
    for caveat in caveats(finished.manifest):
        print(caveat)


def evaluate(arguments: Namespace) -> None:
    from speechlens.pipeline.notices import SYNTHETIC
    from speechlens.pipeline.reading.cohort import read_cohort
    from speechlens.pipeline.results import open_run
    from speechlens.pipeline.summary import class_table, headline_table

    opened = open_run(arguments.run)
    cohort = read_cohort(arguments.cohort, **_read_options(arguments))
    tables = opened.evaluate(cohort)
    notes = [SYNTHETIC] * (opened.manifest.synthetic or cohort.synthetic)
    if arguments.json:
        records = {
            name: json.loads(table.to_json(orient="records")) for name, table in tables.items()
        }
        _print_json(records | {"warnings": notes})
        return
    print(f"{tables['chance']['n'].iloc[0]} new participants, with 95% intervals:")
    print(headline_table(tables["metrics"]).to_string())
    for model in opened.models:
        print(f"\n{model}, by label:\n{class_table(tables['metrics'], model).to_string()}")
    for note in notes:
        print(note)


def predict(arguments: Namespace) -> None:
    from speechlens.pipeline.notices import RESEARCH_ONLY
    from speechlens.pipeline.prediction import Prediction
    from speechlens.pipeline.results import open_run

    if arguments.transcript and len(arguments.files) > 1:
        raise UserError("--transcript goes with one recording. List several in a table.")
    opened = open_run(arguments.run)
    results, refusals, reported = [], [], []
    for path in arguments.files:
        for source, transcript in _transcripts(path, arguments):
            if isinstance(transcript, str):
                predictor, prediction = None, Prediction("refused", [transcript])
            else:
                predictor = opened.predictor(arguments.model or opened.model_for(transcript))
                prediction = predictor.predict(transcript)
            # The answer takes a moment, and a long sample's explanation can take minutes.
            if not arguments.json:
                print(" ".join(source.values()), *_verdict(prediction), sep="\n  ", flush=True)
            if predictor:
                prediction = predictor.explained(prediction, seed=arguments.seed)
            results.append(source | prediction.to_dict())
            if prediction.status == "refused":
                refusals.append(prediction.warnings[0])
            if arguments.report:
                reported.append((source.get("sample_id", path.name), prediction))
            if not arguments.json:
                print("".join(f"  {line}\n" for line in _reasons(prediction)), end="", flush=True)
    if arguments.json:
        _print_json(results)
    notify(RESEARCH_ONLY)
    if arguments.report and len(refusals) < len(results):
        _write_report(opened, reported, arguments.report)
    if len(refusals) == len(results):
        raise UserError("\n".join(["No prediction was made.", *refusals]))


def _write_report(run: "Run", predictions: list[tuple[str, "Prediction"]], path: Path) -> None:
    from speechlens.pipeline.profile import profile
    from speechlens.pipeline.reports.pages import prediction_report
    from speechlens.store import write_new

    samples = ((name, prediction, profile(run, prediction)) for name, prediction in predictions)
    write_new({path: prediction_report(run, samples)})


def _transcripts(
    path: Path, arguments: Namespace
) -> Iterator[tuple[dict[str, str], "Transcript | str"]]:
    """Each transcript in a file, table or folder, or the reason that it cannot be read."""
    from speechlens.pipeline.reading.cohort import survey_cohort
    from speechlens.pipeline.reading.grid import TABLE_SUFFIXES

    source, options = {"file": str(path)}, _read_options(arguments)
    try:
        if path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
            for_prediction = {
                "needs_labels": False,
                "participant_from": "name",
                "label_from": "folder",
            }
            cohort, problems = survey_cohort(path, **(options | for_prediction))
            for warning in cohort.warnings:
                notify(f"Warning: {warning}")
            yield from ((source | {"sample_id": s.sample_id}, s.transcript) for s in cohort.samples)
            yield from ((source, problem) for problem in problems)
        else:
            yield source, _one_sample(path, arguments)
    except UserError as error:
        yield source, str(error)


def _verdict(prediction: "Prediction") -> Iterator[str]:
    yield prediction.verdict
    if prediction.probabilities:
        yield ", ".join(f"{label} {p:.2f}" for label, p in prediction.probabilities.items())


def _reasons(prediction: "Prediction") -> Iterator[str]:
    if prediction.scale:
        yield f"What moved it most, as {prediction.scale} toward {prediction.predicted}:"
    for term in prediction.weights.head(10).itertuples():
        yield f"  {term.weight:+.2f}  {term_name(term.word, term.pos)} x{term.count}"
    for row in prediction.measures.head(10).itertuples():
        yield f"  {row.weight:+.2f}  {row.title}: {row.value:.3g} (median {row.typical:.3g})"
    yield from prediction.warnings


def export(arguments: Namespace) -> None:
    from speechlens.pipeline.export import export as write_tables
    from speechlens.pipeline.results import open_run
    from speechlens.pipeline.sharing import export_shareable

    opened = open_run(arguments.run)
    if arguments.shareable or arguments.model_only:
        export_shareable(opened, arguments.out, with_model=arguments.model_only)
        print(arguments.out)
    else:
        print(*write_tables(opened, arguments.out), sep="\n")


def serve(arguments: Namespace) -> None:
    from speechlens.dashboard.launch import launch_hosted

    launch_hosted(arguments.config)


def dashboard(arguments: Namespace) -> None:
    from speechlens.dashboard.launch import launch

    launch(arguments.runs, arguments.port)


def demo(arguments: Namespace) -> None:
    from speechlens.dashboard.launch import launch
    from speechlens.pipeline.demo import build_demo

    built = build_demo(arguments.out, acoustic=arguments.acoustic)
    _print_results(built)
    launch([built.folder.path], arguments.port)
