"""The graph that `langgraph dev` serves. The server brings its own checkpointer, and each run gets its own desktop."""

import os

from gui_graph import VirtualDesktop, create_gui_agent

graph = create_gui_agent(os.environ["GUI_GRAPH_MODEL"], desktop=lambda: VirtualDesktop(launch=["mousepad"]))
