"""Single processor instructions that numba does not expose."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic


def _trailing_zeros(_typing: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), generate


def _population(_typing: Any, _word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


lowest_bit: Callable[..., int] = intrinsic(_trailing_zeros)
"""The position of the lowest set bit of a word that is not zero."""

bit_count: Callable[..., int] = intrinsic(_population)
