def step_cost(x1, y1, x2, y2):
    """The cost of going from the city at (x1, y1) to the city at (x2, y2)."""
    return 1
