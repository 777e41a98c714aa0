"""The three states of a fact.

Each fact is a value, None (looked for and not there) or UNKNOWN. In a mapping, an absent key is
unknown. None and UNKNOWN are both false, so `if env.paddle:` means "known to be there".
"""

from enum import Enum
from typing import (
    Any,
    Dict,
    Final,
    Literal,
    Mapping,
    NoReturn,
    Tuple,
    TypeVar,
    Union,
)


class Unknown(Enum):
    UNKNOWN = "unknown"

    def __bool__(self) -> Literal[False]:
        return False


UNKNOWN: Final = Unknown.UNKNOWN


class FrozenMap(Dict[str, Any]):
    """Unlike a mappingproxy it can be pickled, so a report can leave a worker process."""

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("facts are frozen")

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> Tuple[type, Tuple[Dict[str, Any]]]:
        return FrozenMap, (dict(self),)


EMPTY: Mapping[str, Any] = FrozenMap()

T = TypeVar("T")
Fact = Union[T, None, Unknown]
