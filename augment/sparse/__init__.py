"""Element-wise products of dense tensors and CSR matrices, on arrays and in a graph."""
