"""Every tuned constant of the screening tests, with its reason.

tests/screening/test_constants.py shows for each what goes wrong without it.
"""

import numpy as np

from .. import _input

# --- Which rows are one unit ---

# From this many values on, the rows of one value are one unit, so that copies and joins make no
# finding. With fewer, the units would be too few for a small p-value. Every layer shares it.
MANY_VALUES = _input.MANY_VALUES
# A value with this share of the rows, such as the zeros, is a level and no single unit. It fills
# no more of the axis than that, or it would squeeze the other values into a corner.
COMMON_SHARE = 0.2
# Up to this share of repeated values, as float32 makes by accident, a column is the paper's case.
FEW_TIES = 0.01
# Equal values plainly agree more than neighbouring ones, as copies or labels do, from this many
# standard errors on.
PLAIN_LABEL_Z = 4.0
# Where copies are many for some y and few for others, weighting them down biases a mean. From this
# many standard errors on, plain totals must confirm a finding. Always asking would cost power.
MAX_WEIGHTING_BIAS = 0.5
# They need not if neighbouring values share all but this much of what equal values share. That is
# a curve, and the totals of a few crowded values could not confirm it.
LEAST_COPIES_SHARE = 0.25
# The zeros or gaps of a many-valued number take the design effect of the table's copies only if
# that is this many times the column's own. Otherwise the other columns have no say in its p-value.
UNSEEN_COPIES = 2.0

# --- Widths ---

# A column is cut into 3, 9, 27, ... cells once it has this many rows. Finer cells see finer
# curves, but each needs rows for a variance of its own.
ROWS_FOR_CELLS = np.array([0, 36, 108, 1000, 20_000, 200_000])
# The numbers of cosines, and their weights against 1 for every other test. A trend is the
# commonest effect, and one cosine must keep up with a test for a line.
COSINES, COSINE_WEIGHTS = np.array([1, 2, 4, 9]), np.array([4.0, 1.5, 1, 1])
# The weight of the comparison of levels, which is the only test of a pattern with no order.
LEVELS_WEIGHT = 3.0

# A p-value is checked by own variances, or by the guard of the published test, only below this.
# Above it that would only cost time.
WORTH_GUARDING = 0.25

# Under "calibrated" the published spread test also stands if the multiscale one confirms it at
# this share of alpha. Its own statistic alone would cost up to 14 points of power.
CONFIRMING_SHARE = 0.25

# --- Scores ---

# Classes are weighted as in Pearson's chi-square, but none as if it had fewer rows than this:
# one chance meeting of a tiny class would swamp the others.
MIN_CLASS_ROWS = 20
# Spread scores stop at this multiple of their mean, or a heavy tail would hide every effect.
SPREAD_BOUND = 5.0
# Under heavy tails a few large rows move their fit, and with it their neighbours' scores. So the
# far tail's guard grows with the scores' squared coefficient of variation, at this rate. For
# normal noise that leaves it at a third.
HEAVY_TAIL_GUARD = 0.65

# --- Taking the mean off y before the spread test ---

# A fit stands unless its residuals show a pattern of this many standard errors.
MISFIT_Z = 2.0
# On many rows one median stands up to this many, since taking a faint effect off only costs time.
MOST_MISFIT_Z = 4.5
# It also falls if one cell stands out, by a tail bound at this level: a shift of a few rows
# is faint in the whole column and yet passes for spread.
ONE_CELL_LEVEL = 0.15
# A stretch is left out if its residuals exceed its noise by this over the root of its size,
# which is two standard errors. A step would otherwise pass for spread.
STRETCH_MISFIT = 1.1
# A short stretch cannot show that much, so it is left out from this excess on.
MOST_STRETCH_MISFIT = 0.16
# The fewest rows for a median of their own. A line has two parameters, and needs twice as many.
MIN_ROWS_FOR_FIT = 4
# About their own median, the scores of n rows vary together by up to this over n more than
# independent ones. Among thousands of small categories that would make findings.
SMALL_LEVEL_EFFECT = 1.0
# Lines are fitted again with the residuals clipped at this multiple of their scale.
HUBER_BOUND = 1.3
# If such values hold this share of the rows, their medians are the whole fit.
MEDIANS_SHARE = 0.9
# Equal values may be copies, whose spread about a median is nil, if they agree by this much more
# than neighbouring values and this share of the rows repeat both x and y, as in a bootstrap.
MAX_LABEL_SHARE, MAX_REPEATS = 0.05, 0.3
# A neighbour difference counts if the mean moves by under this share of a typical difference.
MAX_DRIFT = 0.25

# --- Whole numbers that may be class codes ---

# The share of alpha for the numeric reading. It then loses under 5 points of power.
NUMERIC_SHARE = 0.85
# y is read as classes if the numeric reading finds under this share of what the classes find.
MIN_NUMERIC_EVIDENCE = 0.6

# --- Covariates ---

# A column's trend is taken to be at most this much the covariates'. Beyond it, scaling up what
# is left would scale up what the fit missed.
MAX_SHARED = 0.9
