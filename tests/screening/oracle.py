"""docs/methods.md for one column, slowly and densely. It shares no code with the package."""

from itertools import pairwise
from types import SimpleNamespace as Record

import numpy as np
from scipy.special import log_ndtr, logsumexp

# Section 1


def tamed(y):
    distances = np.abs(y - np.median(y))
    factor = 100 if np.unique(y, return_counts=True)[1].max() > len(y) / 2 else 6
    is_wild = distances > factor * (np.sort(distances)[-4] or np.inf)
    return y.clip(y[~is_wild].min(), y[~is_wild].max()) - np.median(y), is_wild.any()


def law_of(scores, is_one_law):
    centred = scores - scores.mean(axis=0)
    centred /= np.sqrt(np.sum(centred**2) / len(scores))
    sigma = centred.T @ centred / len(scores)
    gamma = max(np.mean((centred @ centred.T) ** 3), 0)
    return Record(
        c2=np.trace(sigma @ sigma),
        c3=np.trace(sigma @ sigma @ sigma),
        gamma=gamma,
        variances=np.diag(sigma),
        is_one_law=is_one_law,
    )


def copies_of(scores, multiplicity, law):
    squares = (scores - scores.mean(axis=0)) ** 2
    without, counted = squares.sum(axis=0), multiplicity @ squares
    return Record(effect=counted.sum() / without.sum(), law=under(law, without, counted))


def under(law, before, after):
    growth = np.sum(after**2 / before) * before.sum() / after.sum() ** 2
    c2 = max(min(law.c2 * (1 + (growth - 1) / max(1 - law.c2, 1e-3)), 1), law.c2)
    return Record(**vars(law) | {"c2": c2, "c3": law.c3 + (c2 - law.c2) ** 1.5})


# Sections 2 and 3


def read_column(x, y, categorical, n_classes):
    x_of, code, n = np.unique(x, return_inverse=True, return_counts=True)
    rows = [np.flatnonzero(code == g) for g in range(len(n))]
    is_gap = np.isnan(x_of) & (not categorical)
    many = len(n) >= 35 and not categorical
    varies = np.array([len(set(y[each])) > 1 for each in rows])
    is_level = (is_gap & (n > 1)) | ((n >= len(x) / 5) & (varies | (x_of == 0))) if many else n > 1
    width = np.where(is_level, np.minimum(n, np.floor((len(x) - n) / 4 + 1)), n) * ~is_gap
    allowed = [
        cells
        for cells, least in zip([3, 9, 27, 81, 243, 729], [0, 36, 108, 1e3, 2e4, 2e5], strict=True)
        if width.sum() >= least
        and (cells <= 27 or (many and len(n) >= 2 * cells and len(x) >= cells * n_classes))
    ]

    def cut(count):
        place = (width.cumsum() - width / 2) / max(width.sum(), 1) * count
        return np.where(is_gap, count, np.floor(place + 1e-9 * np.sign(count / 2 - place))).astype(
            int
        )

    return Record(**locals(), cells=max(allowed))


def summed(column, n, m, q, effect, are_residuals=False):
    """``n``, ``m`` and ``q`` are of each value's scores."""
    unit, within = ~column.is_level, q - np.sum(m**2, axis=1)
    e, rho, typical = np.maximum(n - 1, 0) * unit, 0.0, 0.0
    if e.any():
        squares = n[unit] @ q[unit] - np.sum((n[unit] @ m[unit]) ** 2) / n[unit].sum()
        rho = np.clip(1 - n[unit] @ within[unit] / (squares / (n[unit].sum() - 1) * e.sum()), 0, 1)
        e[~unit] = typical = n[unit] @ e[unit] / n[unit].sum()
    thirds = (column.cut(3) * (not column.categorical) == np.arange(4)[:, None]) * n
    of_means = sum((third @ m[:, 0]) ** 2 / third.sum() for third in thirds if third.any())
    squared_cv = n @ q / of_means - 1 if are_residuals else 0
    w = n / (effect * (1 + e * rho))
    m = m - w @ m / w.sum()
    q = within + np.sum(m**2, axis=1)
    n_units = np.minimum(w, 1)[unit].sum() + w[~unit].sum()
    variance = (w[unit] @ np.sum(m[unit] ** 2, axis=1) + w[~unit] @ q[~unit]) / (n_units - 1)
    variance = max(variance, w @ q / w.sum())
    m, q = m / np.sqrt(variance), q / variance
    a = np.sqrt(w[1:] * w[:-1]) * (unit[1:] & unit[:-1])
    of_units = w[unit].sum() or 1
    centred = m - w[unit] @ m[unit] / of_units
    products = a * np.sum(centred[1:] * centred[:-1], axis=1)
    scatter = w[unit] @ (within / variance + np.sum(centred**2, axis=1))[unit]
    if scatter < 1e-12 * (w @ q):
        products, scatter = 0 * products, 0
    t_n, n_n = products.sum() + a.sum() * scatter / of_units**2, np.minimum(a, 1).sum()
    label = np.clip(rho - (t_n / a.sum() if a.any() else 0), 0, rho)
    h = w * (1 + e * label) / (1 + e * rho)
    return Record(**locals(), row_effect=effect * (1 + typical * label))


def parts_of(sums, part_of_value, law):
    """Return the parts that have weight, and their numbers."""
    numbers = np.unique(part_of_value[sums.w > 0])
    member = part_of_value == numbers[:, None]
    weight, total = member @ sums.w, member @ (sums.w[:, None] * sums.m)
    nu, between = np.maximum(weight**2 / (member @ sums.h), 1), np.sum(total**2, axis=1) / weight
    squares = member @ (sums.w * sums.q)
    floor = np.maximum(nu**-3, 2 ** (1 - nu) * np.minimum(squares / sums.n_units, 1))
    variance = weight * np.maximum((squares - between) / np.maximum(nu - 1, 1), between * floor)
    noise = variance**2 / ((nu - 1) / law.c2 + 2)
    if law.is_one_law:
        theta = np.clip(0.65 * sums.squared_cv, (1 + 2 * sums.label) / 3, 1)
        theta = 1 if total.shape[1] > 1 else theta
        variance, noise = (1 - theta) * weight + theta * weight * squares / nu, 0 * noise
    return Record(numbers=numbers, W=weight, S=total, V=variance, R=noise, effect=sums.row_effect)


# Sections 4 to 6


def tail(statistic, second, third=0.0, d=1e12):
    if second <= 0:
        return 0.0
    b = max(third / (4 * second), np.sqrt(second / 2e6))
    nu = max(second / (2 * b * b), 1)
    step = statistic / (nu * b)
    if step <= -1:
        return 0.0
    step = step if abs(step) > 0.01 / np.sqrt(nu) else 0.01 / np.sqrt(nu)
    r = np.sign(step) * np.sqrt((nu + d) * np.log1p(nu * step / (nu + d)) - nu * np.log1p(step))
    u = step * np.sqrt(nu * d * (nu + d) / 2) / (d + nu * (1 + step))
    return log_ndtr(-r - np.log(u / r) / r)


def form(kernel, parts, law, n_units, cubes=None):
    """Return the log p-values with pooled and with own variances."""
    if len(parts.W) < 2:
        return 0.0, 0.0
    quadratic, diagonal = np.trace(parts.S.T @ kernel @ parts.S), np.diag(kernel)

    def traces(variances):
        return (np.trace(np.linalg.matrix_power(kernel * variances, j)) for j in (1, 2, 3))

    t1, t2, t3 = traces(parts.W)
    if t1 < 1e-13:
        return 0.0, 0.0
    cubes = t2 / t1 * parts.W @ diagonal**2 if cubes is None else cubes
    f = max(0, 1 - t1**2 / (t2 * (n_units - 1)))
    statistic = quadratic - t1 - law.gamma * cubes / (law.c2 * t2)
    cumulants = 2 * law.c2 * t2 * f, (8 * law.c3 * t3 + 4 * law.gamma * cubes) * f**2
    pooled = tail(statistic, *cumulants)
    if parts.S.shape[1] > 1 and n_units < np.inf:
        v1, v2, v3 = traces(parts.V)
        more = (1 - 1 / parts.effect) * np.maximum(
            [2 * law.c2 * (v2 - t2), 8 * law.c3 * (v3 - t3)], 0
        )
        return pooled, tail(statistic + t1 - v1, *(cumulants + more))

    (t1, t2, t3), noise = traces(parts.V), diagonal**2 @ parts.R
    squared = max(t1**2 - 2 * noise, 0)
    n = (max(squared / (t2 - 2 * noise), 1) if t2 > 2 * noise else 1) / law.c2
    k, second = law.c3 * t1 * t3 / (law.c2 * t2) ** 2, 2 * t1**2 / n * (squared > 1e-6 * t1**2)
    d = np.clip(squared / (noise * k**2), 1, 1e12) if noise else 1e12
    return pooled, tail(quadratic - t1, second, 4 * second * t1 * k / n, d)


def anova(sums, part_of_value, law):
    parts = parts_of(sums, part_of_value, law)
    weight = parts.W
    cubes = (1 - weight / weight.sum()) ** 3 @ np.maximum(1 / weight - 1 / weight**2, 0)
    return form(np.diag(1 / weight) - 1 / weight.sum(), parts, law, sums.n_units, cubes)


def neighbour_variances(sums, law):
    of_mean = sums.t_n**2 / (sums.n_n or np.inf)
    return law.c2 * sums.n_n, max(
        sums.products @ sums.products - of_mean, of_mean / (sums.n_n or 1)
    )


def level_parts(column):
    return np.where(column.is_level, np.arange(len(column.n)), -1)


def cauchy(log_pvalues, weights):
    log_pvalues, weights = np.minimum(log_pvalues, -0.05)[weights > 0], weights[weights > 0]
    if not len(weights):
        return 0.0
    if log_pvalues.min() < -30:  # cot(πp) is 1/(πp)
        return -logsumexp(-log_pvalues, b=weights / weights.sum())
    return np.log(
        np.arctan2(weights.sum(), weights @ (1 / np.tan(np.pi * np.exp(log_pvalues)))) / np.pi
    )


def cosine_kernel(parts, cells, count):
    phi = np.cos(np.pi * np.outer((parts.numbers + 0.5) / cells, range(1, count + 1)))
    phi[parts.numbers == cells] = 0
    phi -= parts.W @ phi / parts.W.sum()
    return phi @ phi.T / parts.W.sum()


def multiscale(column, sums, law, with_neighbours=True, copies=None):
    if copies and not column.many:
        law = copies.law
    weights = [3 * np.sqrt(sums.w[column.is_level].sum() / sums.w.sum())]
    tests = [anova(sums, level_parts(column), law)]
    if not column.categorical:
        weights += [np.sqrt(sums.n_n / len(column.x)) * with_neighbours, 4, 1.5, 1, 1]
        tests.append([tail(sums.t_n, each) for each in neighbour_variances(sums, law)])
        cells = min(column.cells, 27)
        parts = parts_of(sums, column.cut(cells), law)
        for count in 1, 2, 4, 9:
            tests.append(form(cosine_kernel(parts, cells, count), parts, law, sums.n_units))
        for count in 27, 81, 243, 729:
            if column.many and count <= min(column.cells, len(column.n) // 2):
                weights.append(1)
                tests.append(anova(sums, column.cut(count), law))
    weights, (pooled, own) = np.array(weights), np.transpose(tests)
    result = cauchy(pooled, weights)
    result = max(result, cauchy(own, weights)) if result < np.log(0.25) else result
    if needs_totals(column, sums, law, copies):
        return max(result, cauchy(totals_tests(column, sums, law, copies), weights[:6]))
    return result


def needs_totals(column, sums, law, copies):
    if not column.many:
        return False
    if copies and column.is_level.any() and copies.effect > 2 * sums.row_effect:
        return True
    n, w, m = sums.n[sums.unit], sums.w[sums.unit], sums.m[sums.unit]
    repeats = np.maximum(n - 1, 0).sum()
    if not repeats or sums.label <= sums.rho / 4:
        return False
    error = np.sqrt(2 * law.c2 * (n.sum() - repeats) / (n.sum() * repeats))
    bias = np.sum((n @ m / n.sum() - w @ m / w.sum()) ** 2) * w.sum()
    return sums.label > 4 * error and bias > law.c2 / 4


def totals_tests(column, sums, law, copies):
    n, unit, cells = sums.n, sums.unit, min(column.cells, 27)
    m = sums.m - n @ sums.m / n.sum()
    t, of_rows = n[:, None] * m, n * (sums.q - np.sum(sums.m**2 - m**2, axis=1))
    squares = np.sum(t**2, axis=1)
    effect = max(squares[unit].sum() / of_rows[unit].sum(), 1)
    pooled = n * of_rows.sum() / n.sum()
    lack = max(pooled[unit].sum() / of_rows[unit].sum(), 1)
    v = np.where(unit, lack * squares, effect * np.maximum(of_rows, pooled))
    v = np.maximum(v, squares * (n < 10 * effect))
    if m.shape[1] > 1:
        law = under(law, law.variances, np.sum(t[unit] ** 2, axis=0))
    if copies and column.is_level.any() and copies.effect > 2 * effect:
        v, law = v * copies.effect / effect, copies.law

    def parts_by(part_of_value):
        numbers = np.unique(part_of_value[n > 0])
        member = part_of_value == numbers[:, None]
        return Record(numbers=numbers, W=member @ n, S=member @ t, V=member @ v, R=0 * numbers)

    levels, parts = parts_by(level_parts(column)), parts_by(column.cut(cells))
    u = (n * unit)[:, None] * (m - n[unit] @ m[unit] / n[unit].sum())
    products = np.sum(u[1:] * u[:-1], axis=1)
    return [
        form(np.diag(1 / levels.W) - 1 / n.sum(), levels, law, np.inf)[1],
        tail(products.sum(), products @ products),
        *(form(cosine_kernel(parts, cells, k), parts, law, np.inf)[1] for k in (1, 2, 4, 9)),
    ]


def guarded(published, guard):
    return max(published, guard) if published < np.log(0.25) else published


def difference_guard(residuals):
    z = np.abs(np.diff(residuals))
    z, n = z - z.mean(), len(z)
    v, products = np.mean(z**2), z[2:] * z[:-2]
    lagged = products.mean()
    h = np.mean(z[1:] * z[:-1]) - lagged
    pooled, own = (
        (n - 2) * (v**2 + 2 * h**2),
        products @ products + (n - 2) * (2 * h**2 - lagged**2),
    )
    return tail((n - 2) * lagged + v + 2 * h, max(pooled, own))


# Section 7


def moves_the_mean(column, y, bound, mean):
    clipped = y.clip(-bound, bound) if y.clip(-bound, bound).var() < 0.95 * y.var() else y
    z = np.clip(np.sqrt(len(clipped) / 50), 2, 4.5)
    cuts = [(2, level_parts(column))]
    if not column.categorical:
        if mean.t_n > z * np.sqrt(mean.n_n + 1):
            return True
        cell, centred = column.cut(column.cells)[column.code], clipped - clipped.mean()
        largest = max(centred[cell == c].sum() ** 2 / np.sum(cell == c) for c in np.unique(cell))
        if largest > 2 * np.log(column.cells / 0.15) * clipped.var() * mean.row_effect:
            return True
        cuts += [(z, column.cut(count)) for count in column.allowed]
    for limit, part_of_value in cuts:
        groups = [clipped[part_of_value[column.code] == part] for part in np.unique(part_of_value)]
        between, j = sum(len(g) * (g.mean() - clipped.mean()) ** 2 for g in groups), len(groups) - 1
        if j and between > (j + limit * np.sqrt(2 * j)) * clipped.var() * mean.row_effect:
            return True
    return False


def fit_line(column, y, values):
    rows = np.concatenate([column.rows[g] for g in values])
    x = column.x[rows] - column.x[rows].mean()

    def least_squares(response):
        return response.mean() + (x * (x @ response) / (x @ x) if len(values) > 1 else 0 * x)

    fitted = least_squares(y[rows])
    for _ in range(2):
        bound = 1.3 * np.mean(np.sqrt(np.abs(y[rows] - fitted))) ** 2
        residuals = y[rows] - fitted
        step = least_squares(residuals.clip(-bound, bound))
        fitted = fitted + step
    left = residuals.clip(-3 * bound, 3 * bound) - step
    return Record(values=values, rows=rows, x=x, fitted=fitted, left=left)


def check_line(column, y, line, offset):
    values, rows, n = line.values, line.rows, column.n[line.values]
    z = np.array([line.left[column.code[rows] == g].mean() - offset for g in values]) * np.sqrt(n)
    j, adjacent = len(values), np.diff(values) == 1
    noise = np.abs(np.diff(z))[adjacent].mean() / np.sqrt(2) if adjacent.any() else 0
    noise *= 1 + min(1.1 / np.sqrt(j), 0.16) - 1 / j
    within = sum(len(column.rows[g]) * y[column.rows[g]].var() for g in values)
    if len(rows) >= 2 * j and within > 1e-12:
        noise = min(noise, np.sqrt(2 / np.pi * within / (len(rows) - j)) * (1 + 2.2 / np.sqrt(j)))
    means = np.array([y[column.rows[g]].mean() for g in values]).repeat(n)
    slope = means.std() / line.x.std() if j > 1 else 0
    return Record(**vars(line), z=z, misses=np.abs(z).mean() > noise, slope=slope)


def is_rough(column, lines):
    if sum(len(line.rows) * (line.misses - 0.5) for line in lines) > 0:
        return True
    z, cell = np.zeros(len(column.n)), column.cut(column.cells)
    for line in lines:
        z[line.values] = line.z
    products, count = z[1:] * z[:-1], sum(len(line.z) for line in lines)
    if count and products.sum() + 2 * len(lines) * (z @ z) / count > 2 * np.sqrt(
        products @ products
    ):
        return True
    cells = [z[cell == c] for c in np.unique(cell) if z[cell == c].any()]
    j = max(len(cells) - 2 * len(lines), 1)
    return sum(each.sum() ** 2 / (each @ each) for each in cells) > j + 4 * np.sqrt(j)


def four_points(y):
    """Return the points and the weights of a value, as under "The paper's statistics"."""
    y, n = np.sort(y), len(y)
    if n <= 3:
        return y, np.full(n, 1 / n)
    gini = np.abs(y[:, None] - y).sum() / (n * (n - 1))
    low, high = (y[0], y[-1]) if n <= 48 else (y.mean() - gini, y.mean() + gini)
    middle = (y.sum() - low - high) / (n - 2)
    reach = (n * gini - 2 * (high - low)) * (n - 1) / (n - 2) ** 2
    return np.array([low, high, middle - reach, middle + reach]), np.array(
        [1, 1, n / 2 - 1, n / 2 - 1]
    ) / n


def neighbour_scores(column, raw, reach, lines, multiple):
    points = [four_points(raw[rows]) for rows in column.rows]
    delta = np.array([v @ np.abs(a[:, None] - b) @ w for (a, v), (b, w) in pairwise(points)])
    delta = np.minimum(delta, reach)
    on_line, drift = np.zeros(len(column.n), bool), np.zeros(len(column.n))
    for line in lines:
        on_line[line.values] = True
    kept, steps = on_line[1:] & on_line[:-1], np.nan_to_num(np.diff(column.x_of))
    for line in lines:
        beside = [g for g in [*line.values, *(line.values - 1)] if 0 <= g < len(kept) and kept[g]]
        drift[line.values] = line.slope / delta[beside].mean() if delta[beside].any() else 0
    kept &= steps * np.maximum(drift[1:], drift[:-1]) <= 0.25
    slope = np.mean([line.slope for line in lines if line.slope] or 0)
    for _ in range(2):
        kept &= steps * slope <= 0.25 * (delta[kept].mean() if kept.any() else 0)
    bounded = np.minimum(delta, multiple * delta[kept].mean()) * kept if kept.any() else 0 * delta
    count = np.r_[kept, 0] + np.r_[0, kept]
    scores = (np.r_[bounded, 0] + np.r_[0, bounded]) / np.maximum(count, 1)
    overlap = np.sum(count == 2) / max(kept.sum(), 1)
    return Record(
        n=count / 2,
        m=scores,
        q=scores**2,
        factor=1,
        effect=(1 + overlap) / (1 - overlap / 4),
        fit="neighbours",
    )


def spread_scores(column, y, raw, mean):
    factor = 1
    multiple, n, n_rows = 5 / np.mean(y != 0), column.n, len(y)
    bound = multiple * np.abs(y).mean()
    centres, gain, scored, fit = np.zeros(n_rows), np.ones(n_rows), 1.0 * n, "one median"
    if moves_the_mean(column, y, bound, mean):
        is_large = n >= 4 * (1 if column.many else mean.row_effect)
        share = (n @ is_large - n.max()) / (n_rows - n.max())
        if mean.label > 0.05:
            n_distinct = sum(len(set(y[column.rows[g]])) for g in np.flatnonzero(~column.is_level))
            share *= 1 - n_distinct / n[~column.is_level].sum() < 0.3
        has_median, lines, fit = is_large, [], "medians"
        if share < 0.9 and not column.categorical:
            apart = is_large & (column.is_gap | (column.is_level & (n >= n_rows / 5)))
            count = max(
                3**j for j in range(7) if j == 0 or 3**j <= min(column.cells / 3, len(n) / 8)
            )
            members = [np.flatnonzero((column.cut(count) == c) & ~apart) for c in range(count)]
            lines = [fit_line(column, y, values) for values in members if n[values].sum() >= 4]
            offset = np.concatenate([line.left for line in lines] or [[0]]).mean()
            lines = [check_line(column, y, line, offset) for line in lines]
            if not is_rough(column, lines):
                has_median, fit = apart, "lines"
            elif share >= 0.5:
                lines = []
            else:
                return neighbour_scores(column, raw, np.ptp(y), lines, multiple)
        scored = (n - np.pi / 4) * has_median
        if has_median.sum() >= 35 and not column.many:
            factor = 1 + np.mean(1 / n[has_median])
        for g in np.flatnonzero(has_median):
            centres[column.rows[g]] = np.median(y[column.rows[g]])
        fitting = [line for line in lines if not line.misses]
        shift = np.median(np.concatenate([y[each.rows] - each.fitted for each in fitting] or [[0]]))
        centres[~has_median[column.code]] = shift
        for line in lines:
            centres[line.rows], scored[line.values] = (
                line.fitted + shift,
                n[line.values] * (not line.misses),
            )
            gain[line.rows] = np.sqrt(len(line.rows) / (len(line.rows) - 2))
    absolute = np.abs(y - centres) * gain * (scored > 0)[column.code]
    bound = multiple * absolute.sum() / (scored.sum() or 1)
    m, q = (
        np.bincount(column.code, np.minimum(absolute, bound) ** j) / np.maximum(scored, 1e-9)
        for j in (1, 2)
    )
    residuals = (np.bincount(column.code, y - centres) / n).clip(-bound, bound)
    return Record(n=scored, m=m, q=q, effect=None, factor=factor, residuals=residuals, fit=fit)


# The whole test


def by_value(column, scores):
    means = np.array([scores[rows].mean(axis=0) for rows in column.rows])
    return column.n * 1.0, means, np.bincount(column.code, np.sum(scores**2, axis=1)) / column.n


def log_pvalues(x, y, method, published, *, categorical=False, multiplicity=None):
    """Return the mean's and the spread's log p-value, and the fit behind the latter.

    ``published`` are the two published log p-values, and ``multiplicity`` counts each row's copies.
    """
    labels, counts = np.unique(y, return_counts=True)
    is_classes = y.dtype.kind == "U"
    column = read_column(x, y, categorical, len(labels) if is_classes else 0)

    def tested(scores, law, n, m, q, factor=1, overlap=None, are_residuals=False):
        copies = None if multiplicity is None else copies_of(scores, multiplicity, law)
        effect = overlap or factor * (copies.effect if copies and not column.many else 1)
        sums = summed(column, n, m, q, effect, are_residuals)
        return sums, multiscale(column, sums, law, overlap is None, copies)

    if is_classes:
        scores = (y[:, None] == labels) * np.sqrt(len(y) / np.maximum(counts, 20))
        return tested(scores, law_of(scores, True), *by_value(column, scores))[1], 0.0, None

    raw, (y, has_wild) = y, tamed(y)
    is_guarded = method == "calibrated" and not (categorical or column.is_level.any())
    is_guarded &= len(column.n) >= 0.99 * len(y)
    least = published if is_guarded and not has_wild else [-np.inf] * 2
    law = law_of(y[:, None], len(labels) == 2)
    mean, of_mean = tested(y[:, None], law, *by_value(column, y[:, None]))
    if is_guarded:
        of_mean = guarded(least[0], tail(mean.t_n, max(neighbour_variances(mean, law))))
    if len(labels) == 2:
        return of_mean, max(of_mean, least[1]), None

    spread = spread_scores(column, y, raw, mean)
    if spread.n @ spread.q * spread.n.sum() <= (1 + 1e-12) * (spread.n @ spread.m) ** 2:
        return of_mean, guarded(least[1], 0.0), spread.fit
    plain = np.minimum(np.abs(y), 5 / np.mean(y != 0) * np.abs(y).mean())[:, None]
    scores = spread.n, spread.m[:, None], spread.q
    of_spread = tested(plain, law_of(plain, True), *scores, spread.factor, spread.effect, True)[1]
    if is_guarded:
        guard = 0.0 if spread.fit == "neighbours" else difference_guard(spread.residuals)
        of_spread = guarded(least[1], min(guard, of_spread + np.log(4)))
    return of_mean, of_spread, spread.fit
