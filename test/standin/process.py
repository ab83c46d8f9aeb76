"""The stand-in in a process of its own, so that it does not share an interpreter with what measures it."""

import multiprocessing

from .app import StandIn


def _serve(pipe, options):
    with StandIn(**options) as standin:
        while job := pipe.recv():
            function, args = job
            pipe.send(function(standin, *args))


class StandInProcess:
    """A context manager that takes StandIn's options."""

    def __init__(self, **options):
        self._pipe, self._child_pipe = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(self._child_pipe, options), daemon=True)

    def __enter__(self):
        self._process.start()
        self._child_pipe.close()
        return self

    def __exit__(self, *_):
        if self._process.is_alive():
            self._pipe.send(None)
        self._process.join()

    def run(self, function, *args):
        """Return function(standin, *args), run over there. The function and its result must pickle."""
        self._pipe.send((function, args))
        return self._pipe.recv()

    def environment(self):
        return self.run(StandIn.environment)
