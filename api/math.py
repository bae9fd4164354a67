"""Mathematical functions of graph nodes."""
