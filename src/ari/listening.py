"""The socket of each of ARI's servers."""

import socket

from ari.errors import BadInput


def listen(port: int, host: str = "127.0.0.1") -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        advice = "Name another with --port; 0 picks one."
        raise BadInput(f"Cannot listen on port {port} of {host}: {error.strerror}. {advice}") from error
    # Connections inherit this; without it each reply waits for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
