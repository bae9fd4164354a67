"""What an operator's author sees: declarations, nodes, roles and the context of a run."""
