"""The `gui-graph` command.

`--help` imports every command's module, so each imports what is heavy inside its function.
"""

import sys


def main() -> None:
    try:
        from gui_graph.cli.app import dispatch

        code = dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)
