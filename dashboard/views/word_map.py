"""The words that carry weight, placed by how the encoder reads them."""

import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.dashboard.map_chart import word_map
from speechlens.dashboard.palette import label_colours
from speechlens.pipeline.results import Run
from speechlens.pipeline.summary import tag_title


def show(run: Run) -> None:
    page.begin(
        run,
        "Word map",
        "The words that most support each participant's own label. Larger words weigh more, "
        "words used alike lie close together, and a dot is a word with no room to be written.",
    )
    model = page.choose_model(run.word_map["model"])
    points = page.where(run.word_map, model=model).query("weight > 0").dropna(axis=1, how="all")
    if points.empty:
        page.note("No word supports its speaker's label in this run.")
        return
    ranked_tags = points.groupby("pos")["weight"].sum().sort_values(ascending=False).index
    left, middle, right = st.columns([2, 1, 1])
    tags = left.multiselect(
        "Parts of speech", ranked_tags, format_func=tag_title, placeholder="All"
    )
    top = middle.slider("Top words from each sample", 1, 20, 5)
    projections = ["SVD", "UMAP"] if "umap1" in points else ["SVD"]
    projection = right.radio("Projection", projections, horizontal=True)
    left, middle, right = st.columns([2, 1, 1], vertical_alignment="bottom")
    by_tag = left.toggle("A panel for each part of speech")
    axes = {"umap1": "UMAP 1", "umap2": "UMAP 2"}
    if projection == "SVD":
        numbers = [int(name[3:]) for name in points if name.startswith("svd")]
        across = middle.selectbox("Component across", numbers)
        up = right.selectbox("Component up", [number for number in numbers if number != across])
        axes = {f"svd{number}": f"Component {number}" for number in (across, up)}

    chosen = tags or (ranked_tags[:8] if by_tag else ranked_tags)
    points = points[points["pos"].isin(chosen)].sort_values("weight", ascending=False)
    points = points.groupby(["sample_id", "pos"] if by_tag else "sample_id").head(top)
    page.chart(word_map(points, axes, label_colours(run.classes), by_tag), "word-map", points)
    with st.expander("How much each component holds"):
        page.chart(charts.scree(page.where(run.scree, model=model).head(20)), "scree", run.scree)
