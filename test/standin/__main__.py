"""Serve a made-up fleet until interrupted, and print the variables that point a client at it."""

import argparse
import contextlib
import shlex
import signal

from .app import StandIn


def main():
    parser = argparse.ArgumentParser(prog="python3 -m standin", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--cluster", default="prod")
    parser.add_argument("--groups", type=int, default=3)
    parser.add_argument("--latency", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--no-signature-check", action="store_true")
    args = parser.parse_args()
    with StandIn(args.port, check_signatures=not args.no_signature_check, latency=args.latency) as standin:
        standin.region().add_fleet(args.cluster, args.groups)
        print("export", shlex.join(f"{name}={value}" for name, value in standin.environment().items()), flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()


if __name__ == "__main__":
    main()
