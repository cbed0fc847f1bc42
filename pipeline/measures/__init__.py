"""Measures of a transcript. Each is named and defined once, beside its formula."""
