"""The ``sim`` command, which is also ``python -m sim``."""

import sys


def main() -> None:
    try:
        from sim import cli

        cli.main()
    except KeyboardInterrupt:  # Typer handles it only once the imports are done
        sys.exit(130)


if __name__ == "__main__":
    main()
