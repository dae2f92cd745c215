"""The first stage: the machine is made ready, and all that the goal left open is settled."""
