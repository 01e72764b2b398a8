"""The statuses of a claim in claims.yaml, and of a cell in a notebook."""

REPRODUCED = "reproduced"
CONSISTENT = "consistent"  # a random value, which lies among its replications
NOT_CHECKED = "not checked"

# Of claims alone.
FAILED = "failed"
NOT_REPRODUCED = "not reproduced"  # known to differ, and no failure
STATUSES = REPRODUCED, CONSISTENT, FAILED, NOT_CHECKED, NOT_REPRODUCED

# Of cells alone.
CHANGED = "changed"
ERROR = "error"
BLOCKED = "blocked"  # by an earlier error
STALE = "stale"  # prose that quotes an output which has changed
CELL_STATUSES = ERROR, CHANGED, STALE, BLOCKED, NOT_CHECKED, CONSISTENT, REPRODUCED  # worst first

FAILING = frozenset({FAILED, CHANGED, ERROR, BLOCKED, STALE})
