import math


def distance(a, b):
    return math.hypot(a[0] - b[0], a[1] - b[1])


def make_tour(cities):
    """cities is a list of (x, y). Return a list of their indices, in the order of the visit."""
    tour = []
    for index in range(len(cities)):
        tour.append(index)
    return tour
