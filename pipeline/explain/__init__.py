"""LIME explanations, and what is derived from them across a cohort."""
