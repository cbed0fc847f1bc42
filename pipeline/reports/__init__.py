"""Results as HTML and SVG: the two reports, and the parts that the dashboard shares with them."""
