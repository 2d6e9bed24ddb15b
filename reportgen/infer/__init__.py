"""Which column plays which role. `resolve` fills the record by six rules, and asks where no reading is safe.

1. Options come first (asked.py).
2. A known producer's layout is taken as a whole (producers.py).
3. Names propose (truth.py, claims.py).
4. Scores are bound to classes by name (per_class.py).
5. Values confirm or veto (evidence.py, outputs.py, unnamed.py).
6. The report names what looks like a model's and was passed over (single_label.py).
"""
