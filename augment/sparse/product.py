"""`elemwise_mul` and its backward pass: tells the operands apart, and picks arrays or the graph."""

from typing import Any, NoReturn

from dalliance.augment.sparse import batches, matrices
from dalliance.augment.sparse.batches import CSRBatch
from dalliance.augment.sparse.pattern import is_matrix, refuse
from dalliance.pipeline.operators.node import DataNode


def is_sparse(value: Any) -> bool:
    return isinstance(value, CSRBatch) or is_matrix(value)


def _sorted(lhs: Any, rhs: Any) -> tuple[str, Any, Any]:
    """Return the dense operand's name, the dense operand and the sparse one."""
    if is_sparse(lhs) == is_sparse(rhs):
        raise TypeError(
            "one operand must be dense and the other a CSR matrix, but both are "
            + ("sparse" if is_sparse(lhs) else "dense; use * for those")
        )
    return ("rhs", rhs, lhs) if is_sparse(lhs) else ("lhs", lhs, rhs)


def elemwise_mul(lhs: Any, rhs: Any) -> Any:
    """Multiply a dense operand and a CSR one of the same shape, in either order.

    The result has exactly the sparse operand's stored entries, in their order, and only those
    elements of the dense operand are read.

    A NumPy array and a SciPy matrix give a SciPy matrix, and a CuPy array and a cupyx matrix give
    a cupyx one. In a graph, a node of matrices or HWC pictures times a SciPy matrix or a
    `CSRBatch` gives a `CSRBatch`; `node * mask` is the same.
    """
    name, dense, csr = _sorted(lhs, rhs)
    if isinstance(dense, DataNode) or isinstance(csr, CSRBatch):
        return batches.product(dense, csr)
    return matrices.product(name, dense, csr)


def elemwise_mul_backward(grad: Any, lhs: Any, rhs: Any) -> tuple[Any, Any]:
    """Return the gradients of `lhs` and `rhs`, given that of `elemwise_mul(lhs, rhs)`.

    `grad` is dense, or CSR of any pattern. The dense operand's gradient is dense. The CSR
    operand's has that operand's pattern, and holds the derivative for each stored value.
    """
    if any(isinstance(each, DataNode | CSRBatch) for each in (grad, lhs, rhs)):
        raise TypeError("the backward pass takes arrays and matrices, not graph nodes")
    name, dense, csr = _sorted(lhs, rhs)
    of_dense, of_csr = matrices.gradients(grad, name, dense, csr)
    return (of_dense, of_csr) if name == "lhs" else (of_csr, of_dense)


def elemwise_div(lhs: Any, rhs: Any) -> NoReturn:
    """Raise TypeError: a quotient by a sparse matrix is infinite wherever nothing is stored."""
    refuse()
