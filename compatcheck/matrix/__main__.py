"""`python -m compatcheck.matrix` validates every built-in entry."""

import sys

from compatcheck.base.errors import InputError
from compatcheck.matrix.validation import SHAPES, check_built_in

try:
    matrix = check_built_in()
except InputError as error:
    sys.exit(str(error))
print(", ".join(f"{kind} {len(matrix.entries(kind, shape))}" for kind, shape in SHAPES.items()))
