"""Reading, cross-validation, explanation and reports."""
