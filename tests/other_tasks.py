"""Texts that no picture description resembles."""

RECIPE = """Heat the oven and butter a deep dish. Peel four apples, slice them thinly and lay them in
the dish with a spoonful of sugar and some cinnamon. In a bowl, rub the flour and the cold butter
together with your fingers until it looks like crumbs. Stir in the oats and a pinch of salt. Spread
the mixture over the fruit and press it down a little. Bake for forty minutes, until the top is golden
and the juice bubbles at the edges. Leave it to cool for ten minutes, then serve it with cream."""

CONTRACT = """The tenant shall pay the rent on the first day of each month, without deduction. The
landlord may end this agreement by written notice if any payment remains due for thirty days. The
tenant shall keep the premises in good repair, and shall not assign or sublet them without the prior
consent of the landlord. The deposit shall be returned within two weeks of the end of the term, less
any sums owed. This agreement is governed by the law of the place where the premises lie, and any
dispute shall be settled by its courts."""
