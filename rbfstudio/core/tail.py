"""The tail: the polynomial of the inputs that a network adds to its units' weighted sum."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import TAIL_DEGREES, Tail
from rbfstudio.plugin.types import Array

MAX_PRODUCTS = 2000
"""The most squares and products, enough for 62 numeric inputs. Solving for them takes time in the inputs' 6th power."""

MAX_OFFSET = 1e5
"""How many times its range an input may lie from 0. Squaring one that far out leaves six of float64's 16 digits."""


@dataclass(frozen=True, eq=False)
class PolynomialTail:
    """The terms of a polynomial of the inputs. The network holds their coefficients.

    The columns are, in order: the inputs; their squares and products; and a column of ones, for the bias. A lower
    degree leaves some out. The methods take coefficients of shape (columns, outputs) whose *last* rows are the tail's,
    so the units' weights may come first.

    Attributes
    ----------
    name
        The tail's name in a recipe and in a saved file.
    n_inputs
        The number of encoded inputs.
    categories
        For each input, a number for the category that it is a one-hot level of, or −1. None if no input is a level.
        The levels of one category are not multiplied together: a square would repeat the level, and a product is 0.
    """

    name: Tail
    n_inputs: int
    categories: Array | None = None

    def __post_init__(self) -> None:
        if self.n_products > MAX_PRODUCTS:
            raise StudioError(
                f"A quadratic tail on {self.n_inputs:,} inputs has {self.n_products:,} squares and products, and the "
                f"limit is {MAX_PRODUCTS:,}. Each level of a category counts as an input. "
                "Use fewer columns, or the tail 'linear'."
            )

    @property
    def degree(self) -> int:
        """The polynomial's degree, or −1 if there is no tail, as in SciPy's `RBFInterpolator`."""
        return TAIL_DEGREES[self.name]

    @property
    def has_bias(self) -> bool:
        return self.degree >= 0

    @property
    def has_links(self) -> bool:
        """Whether it has linear terms, which are direct links from the inputs to the outputs."""
        return self.degree >= 1

    @cached
    def n_links(self) -> int:
        """The number of linear terms."""
        return self.n_inputs if self.has_links else 0

    @cached
    def n_products(self) -> int:
        """The number of squares and products, counted without listing them."""
        if self.degree < 2:
            return 0
        _, n_levels = np.unique(self._categories[self._categories >= 0], return_counts=True)
        return int(self.n_inputs * (self.n_inputs + 1) - n_levels @ (n_levels + 1)) // 2

    @cached
    def n_columns(self) -> int:
        """The number of terms, each of which is a column of the design matrix."""
        return self.n_links + self.n_products + int(self.has_bias)

    @cached
    def factors(self) -> tuple[Array, Array]:
        """The indices i ≤ j of the two inputs in each square or product."""
        first, second = np.triu_indices(self.n_inputs if self.n_products else 0)
        categories = self._categories
        wanted = (categories[first] < 0) | (categories[first] != categories[second])
        return first[wanted], second[wanted]

    @cached
    def terms(self) -> list[tuple[int, ...]]:
        """For each column, the indices of the inputs that are multiplied to give it. The bias has none."""
        terms: list[tuple[int, ...]] = [(i,) for i in range(self.n_links)]
        terms += zip(self.factors[0].tolist(), self.factors[1].tolist(), strict=True)
        if self.has_bias:
            terms.append(())
        return terms

    def name_column(self, column: int, name_input: Callable[[int], str]) -> str:
        """Return a column's name, such as `age`, `age²`, `age × (site = north)` or `bias`."""
        term = self.terms[column]
        if not term:
            return "bias"
        if len(term) == 1:
            return name_input(term[0])
        if term[0] == term[1]:
            return f"{name_input(term[0])}²"
        return " × ".join(name_input(i) if self._categories[i] < 0 else f"({name_input(i)})" for i in term)

    def with_degree(self, degree: int) -> "PolynomialTail":
        """Return the tail of another degree on the same inputs."""
        return replace(self, name=next(name for name, tail_degree in TAIL_DEGREES.items() if tail_degree == degree))

    def compute_columns(self, x: Array, origin: Array | float = 0, out: Array | None = None) -> Array:
        """Compute the columns for the rows `x − origin`, (rows, n_columns), in `out` if that is given."""
        if out is None:
            out = np.empty((len(x), self.n_columns))
        if self.has_links:
            centred = x - origin
            out[:, : self.n_links] = centred
            if self.n_products:
                out[:, self.n_links : -1] = self._multiply_pairs(centred)
        if self.has_bias:
            out[:, -1] = 1
        return out

    def add_values(self, x: Array, coefficients: Array, outputs: Array) -> None:
        """Add the polynomial's value at the rows `x` to `outputs`, in place and without copying `x`."""
        links, quadratic, bias = self.split(coefficients)
        if self.has_links:
            outputs += x @ links
        if self.n_products:
            outputs += self._multiply_pairs(x) @ quadratic
        if self.has_bias:
            outputs += bias

    def split(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Return views of the links, the quadratic coefficients and the bias. A part that is absent has no rows."""
        start = len(coefficients) - self.n_columns
        links_end = start + self.n_links
        products_end = links_end + self.n_products
        return coefficients[start:links_end], coefficients[links_end:products_end], coefficients[products_end:]

    def add_to_bias(self, coefficients: Array, offsets: Array) -> Array:
        """Return the coefficients with `offsets` added to the bias, if there is one."""
        shifted = coefficients.copy()
        _, _, bias = self.split(shifted)
        bias += offsets
        return shifted

    def choose_origin(self, x: Array) -> Array:
        """Return the point to centre the columns on for solving: the rows' mean, or 0 if there are no links.

        Uncentred, an input far from 0, such as a time stamp, would be almost parallel to the column of ones.
        """
        return np.asarray(x.mean(axis=0)) if self.has_links else np.zeros(x.shape[1])

    def uncentre(self, coefficients: Array, origin: Array) -> Array:
        """Convert coefficients of the columns of `x − origin` to those of the same polynomial in `x`."""
        converted = coefficients.copy()
        links, quadratic, bias = self.split(converted)
        if self.has_links:
            bias -= origin @ links
        if self.n_products:
            # (xᵢ − oᵢ)(xⱼ − oⱼ) = xᵢxⱼ − oⱼxᵢ − oᵢxⱼ + oᵢoⱼ
            first, second = self.factors
            np.subtract.at(links, first, origin[second, None] * quadratic)
            np.subtract.at(links, second, origin[first, None] * quadratic)
            bias += (origin[first] * origin[second]) @ quadratic
        return converted

    def centre(self, coefficients: Array, origin: Array) -> Array:
        """Convert coefficients of the columns of `x` to those of `x − origin`. This undoes `uncentre`."""
        return self.uncentre(coefficients, -origin)

    def convert_from(self, other: "PolynomialTail", coefficients: Array) -> Array:
        """Convert another tail's coefficients to this one's. New terms get 0, and terms that it lacks are dropped."""
        start = len(coefficients) - other.n_columns
        rows = {term: row for row, term in enumerate(self.terms, start)}
        converted = np.zeros((start + self.n_columns, coefficients.shape[1]))
        converted[:start] = coefficients[:start]
        for term, values in zip(other.terms, coefficients[start:], strict=True):
            if term in rows:
                converted[rows[term]] = values
        return converted

    def check_precision(self, x: Array) -> None:
        """Raise an error if an input is so far from 0 that rounding would ruin its square."""
        if not self.n_products:
            return
        ranges = np.ptp(x, axis=0)
        if ((ranges > 0) & (abs(x[0]) > MAX_OFFSET * ranges)).any():
            raise StudioError(
                "An input varies so little, for its size, that a quadratic tail would be lost in rounding. "
                "Set the scale to 'standard'."
            )

    @cached
    def _categories(self) -> Array:
        return np.full(self.n_inputs, -1) if self.categories is None else self.categories

    def _multiply_pairs(self, x: Array) -> Array:
        first, second = self.factors
        return np.multiply(x[:, first], x[:, second], dtype=float)


def estimate_columns(name: Tail, n_inputs: int) -> int:
    """Return an upper bound on a tail's columns, for use before it is known which inputs are levels of a category."""
    degree = max(0, TAIL_DEGREES[name])
    return min(math.comb(n_inputs + degree, degree), n_inputs + MAX_PRODUCTS + 1)
