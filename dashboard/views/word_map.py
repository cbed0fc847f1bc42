"""The words that carry weight, placed by how the encoder reads them."""

import streamlit as st

from speechlens.dashboard import charts, filters, links, page
from speechlens.dashboard.map_chart import word_map, word_space
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.reports.palette import label_colours
from speechlens.pipeline.summary import tag_title
from speechlens.words import split_words

_MOST_POINTS = 3000


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Word map",
        "The words that most support each participant's own label: larger ones weigh more, and "
        "words used alike lie close. Click or lasso words to see them in context.",
    )
    model = page.choose_model(run, run.settings.lime_models)
    samples = filters.filtered_samples(run, model)
    points = page.where(run.word_map, model=model)
    points = points[points["weight"] > 0].dropna(axis=1, how="all")
    if points.empty:
        page.note("No word supports its speaker's label in this run.")
        return
    ranked_tags = points.groupby("pos")["weight"].sum().sort_values(ascending=False).index
    components = [int(name[3:]) for name in points if name.startswith("svd")]
    projections = ["SVD", *["UMAP"] * ("umap1" in points), *["3-D"] * (len(components) > 2)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tags = links.some_of(
            st.multiselect,
            "Parts of speech",
            ranked_tags,
            "tag",
            format_func=tag_title,
            placeholder="All",
            width=210,
        )
        searched = st.text_input("Search for a word", width=210)
        top = links.number(
            st.number_input, "Words from each sample", "top", most=20, default=5, width=170
        )
        projection = links.one_of(
            st.segmented_control, "Projection", projections, "view", required=True
        )
        # Streamlit lets a chart take either clicks or a lasso.
        is_lasso = links.switch(st.toggle, "Lasso", "lasso")
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        axes = {"umap1": "UMAP 1", "umap2": "UMAP 2"}
        if projection == "SVD" and len(components) > 1:
            across = links.one_of(st.selectbox, "Component across", components, "x", width=170)
            others = [number for number in components if number != across]
            up = links.among(st.selectbox, "Component up", others, components, "y", width=170)
            axes = {f"svd{number}": f"Component {number}" for number in (across, up)}
        by_tag = projection != "3-D" and links.switch(
            st.toggle, "A panel for each part of speech", "panels"
        )
        with_scree = links.switch(st.toggle, "Show how much each component holds", "scree")

    is_kept = points["pos"].isin(tags or ranked_tags[: 8 if by_tag else None])
    is_kept &= points["word"].isin(split_words(searched)) if searched else True
    points = points[is_kept & points["sample_id"].isin(samples["sample_id"])].sort_values(
        "weight", ascending=False
    )
    points = points.groupby(["sample_id", "pos"] if by_tag else "sample_id").head(top)
    with chart:
        if points.empty:
            page.note("No word matches.")
            return
        if len(points) > _MOST_POINTS:
            page.text(
                f"The heaviest {_MOST_POINTS:,} of {len(points):,} points are drawn.", "sl-key"
            )
        points = points[:_MOST_POINTS].merge(
            run.markers[["word", "pos", "marker"]].drop_duplicates()
        )
        colours = label_colours(run.classes)
        shown = ["svd1", "svd2", "svd3"] if projection == "3-D" else list(axes)
        numbers = points[["sample_id", "label", "word", "pos", "weight", *shown]].round(4)
        if projection == "3-D":
            page.chart(word_space(points, colours), "word-space", numbers)
        elif clicked := page.pick(
            word_map(points, axes, colours, by_tag).update_layout(
                dragmode="lasso" if is_lasso else "pan"
            ),
            "word-map",
            numbers,
        ):
            links.go("context", keep=filters.NAMES, marker=clicked[:200])
    if with_scree:
        page.chart(charts.scree(page.where(run.scree, model=model).head(20)), "scree", run.scree)
