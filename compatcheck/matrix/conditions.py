"""How matrix entries write a test on a fact: `"paddle.version" = ">=2.4,<3"`."""

import re

INTENT_PATHS = ("device", "workload", "gpu_count")
KEYS = ("when", "unless", "assumes")  # of entries: these hold conditions
NOT = "not "  # before a range: outside it
PLACEHOLDER = re.compile(r"\{([a-z_]+(?:\.[\w.+-]+)*)\}")


def is_pattern(test: object) -> bool:
    return isinstance(test, str) and len(test) > 2 and test[0] == test[-1] == "/"


def is_range(test: object) -> bool:
    return isinstance(test, str) and test.lstrip().startswith(("<", ">", "=", "!", "~"))
