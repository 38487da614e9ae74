"""Human review: one queue of what is worth a look, and what is learnt from the decisions on it."""
