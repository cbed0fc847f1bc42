"""The methods paragraph, and the study report to download."""

from speechlens.dashboard import page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.notes import Notes
from speechlens.pipeline.reports.methods import methods_paragraph
from speechlens.pipeline.reports.pages import study_report


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Report",
        "The study's methods, tables and findings, as one file that opens in any browser.",
    )
    notes = Notes(run.folder.path).table() if run.has("samples") else None
    page.download("Download the study report", "study-report.html", study_report(run, notes))
    page.section("Methods", "Written from this run's settings.")
    page.text(methods_paragraph(run))
    if notes is not None and len(notes):
        page.section("Notes", "Left on markers and samples. The report includes them.")
        page.table(notes, "notes", index=False)
