"""The levels of the review's tests, and the sizes from which something matters.

These are conventions, not fitted values. The manual states each beside its rule, and
benchmarks/decisions.py measures the false alarms that the levels give. The least change in a figure that matters is
each metric's own: see `Metric.least_change`.
"""

# Levels
ALARM = 0.01  # of a finding's test, over all that its code watches
EARLIER_TREND = 0.1  # at which the runs before the last must show a trend too
NAMED_GROUP = 0.05  # to name a group once a figure is known to have fallen
NAMED_GRADE = 0.05  # of Jeffreys' test, to name a grade once the probabilities are known to be off

# Too little data
VERY_FEW_ROWS, FEW_ROWS = 10, 30  # of a class
FEWEST_CLUSTERS = 5  # with fewer, one of several metrics easily looks clear
SIMULATED_CLUSTERS = 15  # the fewest in benchmarks/clusters.py
FEW_CLUSTERS = 20  # of equal size
WIDE_INTERVAL = 0.25  # an interval this wide spans too many grades to name one
UNEVEN_WEIGHTS = 10  # rows for each effective one

# The data
IMBALANCE = 3  # the largest class over the smallest
FEW_REPEATS, MANY_REPEATS = 0.001, 0.2  # of the ids; fewer than the first change no figure that is shown
LOPSIDED_LOSS = 0.05  # of the rows of one class, or of all rows for want of one model's output
MANY_DROPPED, MANY_UNANSWERED = 0.01, 0.02  # shares of the rows

# One model
USABLE_AUC, USABLE_AUC_LOW, NEAR_CHANCE_AUC = 0.7, 0.6, 0.55
CLEAR_SKILL = 0.4  # of the way from chance to perfect
LEAD_OVER_GUESSING, LAG_BEHIND_GUESSING = 0.05, 0.1  # in accuracy
FLAWLESS_AUC, FLAWLESS_BALANCED_ACCURACY = (0.999, 0.95), (0.998, 0.93)  # the value, and its lower bound
CLASS_LAG, BINARY_CLASS_LAG = 0.2, 0.4  # in recall, or a label's F1
PAIR_OF_ERRORS = 0.25  # one pair's share of all errors
SWAPPED = 2 / 3  # of each one's rows; two classes that cannot be told apart would trade half
TAKEN_FOR_ANOTHER, TAKEN_FOR_ANOTHER_LOW = 0.2, 0.1  # share of a class's rows, and its lower bound
ONE_WAY_SHARE, ONE_WAY_RATIO, FAR_OFF_SHARE = 0.2, 4, 0.1  # of ordered classes
ECE, ECE_OF_RATE = 0.03, 0.3  # beyond what noise gives: this much, or this share of a rare class's rate
GRADE_RATIO = 1.1  # observed over expected or the reverse, to name a grade
OVERFIT, UNSTABLE_REPEAT, POOLING_LOSS = 0.1, 0.1, 0.02  # in AUC or accuracy

# Thresholds
F1_GAIN, COST_SAVING = 0.05, 0.1  # the latter as a share of the cost
ERRORS_IN_RESERVE = 3  # with no error seen, the upper end of a count's 95% interval
NEARLY_ALL = 0.9  # of the negative rows, flagged; or of the scores, in one range

# Two models
LARGE_GAP = 0.1  # in a rate or an AUC: of a group, a class, or a loss that a verdict accepts
NON_INFERIORITY = 0.02  # how far the ranking metric's interval may reach below 0, for other gains to count
GAP_LEFT = 0.25  # of the gap at the thresholds in use, once each model has its best

# Against earlier runs
IMPROVEMENT = 0.02  # from which the runs before it are no longer the norm
SCORE_DRIFT = 0.05  # the largest gap between two cumulative distributions
MIX_SHIFT, MIX_SHIFT_OF_RATE, LEAST_MIX_SHIFT = 0.05, 0.3, 0.002  # this much, or this share of a rare class's rate
MIX_TO_NAME = 0.1  # of a fall, which a column's mix must explain to be named
VOLUME, EARLY_VOLUME = 2, 4  # times the usual range of rows; the latter until a history has seen a whole week
FEWEST_TREND_RUNS = 5
