"""The ``sim`` command, which is also ``python -m sim``."""

import signal
import sys


def main() -> None:
    # By default these signals end Python at once, which would leave half-written files behind.
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        from sim import cli

        cli.main()
    except KeyboardInterrupt:  # Typer handles it only once the imports are done
        sys.exit(130)


if __name__ == "__main__":
    main()
