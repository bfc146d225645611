"""The LangGraph graph: its state, one module per node, and the wiring."""
