"""A run for outside readers: aggregates only, none of them of fewer than five participants."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from speechlens.errors import UserError
from speechlens.pipeline.results import Run, open_run
from speechlens.settings import FEWEST_TO_SHARE
from speechlens.store import Manifest, RunFolder, write_whole

Table: TypeAlias = pd.DataFrame
# Warnings that name no sample, participant or file.
_GENERAL_WARNINGS = (
    *("Length in words ", "The task ", "The file format ", "The covariate '"),
    *("Transcription conventions ", "The group '", "Using ", "No tagger "),
)


def _whole(table: Table, run: Run) -> Table:
    return table


def _enough(column: str) -> Callable[[Table, Run], Table]:
    return lambda table, _: table[table[column] >= FEWEST_TO_SHARE]


def _without_small_covariates(table: Table, run: Run) -> Table:
    """All of a covariate goes, from every table, or its small cell could be worked out."""
    cells = [run.table_one[["covariate", "n"]]]
    if run.has("levels"):
        scored = run.samples[~run.samples["train_only"]].merge(run.levels)
        counts = scored.groupby(["covariate", "level", "label"])["participant_id"].nunique()
        cells.append(counts.reset_index(name="n"))
    sizes = pd.concat(cells)
    small = sizes.loc[sizes["n"].between(1, FEWEST_TO_SHARE - 1), "covariate"]
    return table[~table["covariate"].isin(small)]


def _markers(table: Table, run: Run) -> Table:
    """A rate or a weight may be a mean over fewer of a term's users than it has in all."""
    table = table[table["participants"] >= FEWEST_TO_SHARE]
    table.loc[table["scored"] < FEWEST_TO_SHARE, ["weight", "low", "high"]] = float("nan")
    is_few = table["in_label"].between(1, FEWEST_TO_SHARE - 1)
    for label, own in table[is_few].groupby("label"):
        table.loc[table["marker"].isin(own["marker"]), f"rate_{label}"] = float("nan")
    return table.drop(columns=["top_share", "uses", "in_label"])


def _tags(table: Table, run: Run) -> Table:
    users = run.words.merge(run.samples).groupby(["label", "pos"])["participant_id"].nunique()
    return table.merge(users[users >= FEWEST_TO_SHARE].index.to_frame(index=False))


# A table that is not named here is never shared.
_SHARED: dict[str, Callable[[Table, Run], Table]] = {
    **dict.fromkeys(["metrics", "confusion", "chance", "fisher", "mcnemar", "fidelity"], _whole),
    **dict.fromkeys(["importance", "definitions", "groups", "covariate_scores"], _whole),
    "reliability": _enough("participants"),
    "norms": _enough("n"),
    "table_one": _without_small_covariates,
    "subgroups": _without_small_covariates,
    "markers": _markers,
    "pos_scores": _tags,
}


def aggregates(run: Run, *, with_model: bool = False) -> Run:
    """The shareable view of a run, in memory. Its models, if kept, are the run's own."""
    if (run.groups["participants"] - run.groups["train_only"]).min() < FEWEST_TO_SHARE:
        raise UserError(
            f"A group has under {FEWEST_TO_SHARE} scored participants, so even its totals cannot "
            "be shared. Run the study without it (--labels)."
        )
    if with_model and not run.manifest.has_models:
        raise UserError("This copy of the run holds no model.")
    tables = {
        name: (_whole if run.manifest.shareable else share)(getattr(run, name), run)
        for name, share in _SHARED.items()
        if run.has(name)
    }
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    return run.narrowed(_manifest(run.manifest, sorted(tables), with_model), tables)


def _manifest(manifest: Manifest, tables: list[str], with_model: bool) -> Manifest:
    named = manifest.settings.model_dump(include={"encoder", "bert_encoder", "tagger"})
    folders = {k: Path(v).name for k, v in named.items() if v and Path(v).is_absolute()}
    settings = manifest.settings.model_copy(update=folders)
    return manifest.model_copy(
        update={
            "settings": settings,
            "cohort_hash": "",
            "warnings": [note for note in manifest.warnings if note.startswith(_GENERAL_WARNINGS)],
            "tables": tables,
            "shareable": True,
            "has_models": with_model,
        }
    )


def export_shareable(run: Run, out: str | Path, *, with_model: bool = False) -> Run:
    shared, folder = aggregates(run, with_model=with_model), RunFolder(out)
    if folder.path.exists() and (folder.path.is_file() or any(folder.path.iterdir())):
        raise UserError(f"{out} is not empty, and a shareable copy must hold nothing else.")
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, table in shared.tables.items():
        folder.write_table(name, table)
    stored = [run.folder.likeness_path, *map(run.folder.model_path, run.settings.models)]
    for path in stored if with_model else ():
        write_whole(folder.path / path.relative_to(run.folder.path), path.read_bytes())
    # A model must still find an encoder that was named by its folder.
    folder.finish(
        shared.manifest.model_copy(update={"settings": run.settings} if with_model else {})
    )
    return open_run(out)
