"""Navigation. Run as `speechlens dashboard RUN`, or `streamlit run dashboard/app.py -- RUN`."""

import sys
from functools import partial

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.views import (
    comparison,
    measures,
    predict,
    results,
    tags,
    transcripts,
    word_map,
)
from speechlens.errors import UserError

# Each view with its title, its address, and the table without which it has nothing to show.
_VIEWS = [
    (results, "Results", "results", "metrics"),
    (comparison, "Compare models", "models", "mcnemar"),
    (measures, "Measures", "measures", "measures"),
    (word_map, "Word map", "word-map", "word_map"),
    (tags, "Parts of speech", "parts-of-speech", "pos_scores"),
    (transcripts, "Transcripts", "transcripts", "samples"),
    (predict, "Predict", "predict", "samples"),
]

st.set_page_config(page_title="speechlens", layout="wide")
page.apply_style()
try:
    run = page.choose_run(sys.argv[1:])
    pages = [
        st.Page(partial(view.show, run), title=title, url_path=address)
        for view, title, address, table in _VIEWS
        if table in run.manifest.tables
    ]
    st.navigation(pages).run()
except UserError as error:
    page.note(str(error), "problem")
