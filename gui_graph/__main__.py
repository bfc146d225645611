"""`python -m gui_graph`."""

from gui_graph.cli import main

if __name__ == "__main__":
    main()
