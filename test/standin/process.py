"""The stand-in in a process of its own, so that it does not share an interpreter with what measures it."""

import multiprocessing

from .app import StandIn


def _serve(pipe, kind, options):
    with kind(**options) as standin:
        while job := pipe.recv():
            function, args = job
            pipe.send(function(standin, *args))


class StandInProcess:
    """A context manager that takes the options of `kind`, which is StandIn or another server like it."""

    def __init__(self, kind=StandIn, **options):
        self._kind = kind
        self._pipe, self._child_pipe = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(self._child_pipe, kind, options), daemon=True)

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
        return self.run(self._kind.environment)
