import json
from pathlib import Path

CAPACITY = 200


def order(weekday, position):
    """Units to order on a morning (0 is Monday), given the units on the shelf plus those on their way."""
    return max(30 - position, 0)


table = [[order(weekday, position) for position in range(CAPACITY + 1)] for weekday in range(7)]
Path("policy.json").write_text(json.dumps(table))
