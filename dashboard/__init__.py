"""The Streamlit dashboard. Views select, filter and draw; every number comes from the pipeline."""
