"""Prints whether each of a sample of torch's operations makes the host wait, as JSON."""

import json

import torch
import torch.nn.functional as F
from torch import linalg

N = 16
x = torch.rand(N, N, device="cuda")
square = x @ x.T + N * torch.eye(N, device="cuda")
row, mask, counts = x[0], x > 0.5, torch.arange(N, device="cuda")
factored, pivots = linalg.ldl_factor(square)
spectrum = torch.fft.rfft(x).T.contiguous()
window = torch.ones(N, device="cuda")
letters = (counts[:4] + 1).view(1, 4)
lengths = torch.tensor([N], device="cuda"), torch.tensor([4], device="cuda")

CALLS = {
    "item": lambda: row[0].item(),
    "tolist": row.tolist,
    "equal": lambda: torch.equal(x, square),
    "allclose": lambda: torch.allclose(x, square),
    "assert_close": lambda: torch.testing.assert_close(x, x),
    "assert_allclose": lambda: torch.testing.assert_allclose(x, x),
    "is_nonzero": lambda: torch.is_nonzero(row[0]),
    "masked_select": lambda: x.masked_select(mask),
    "bincount": counts.bincount,
    "save": lambda: torch.save(x, "saved.pt"),
    "solve": lambda: linalg.solve(square, x),
    "lstsq": lambda: linalg.lstsq(square, x),
    "tensorinv": lambda: linalg.tensorinv(square, ind=1),
    "tensorsolve": lambda: linalg.tensorsolve(square, row),
    "ldl_solve": lambda: linalg.ldl_solve(factored, pivots, x),
    "combinations": lambda: torch.combinations(row),
    "istft": lambda: torch.istft(spectrum, N, window=window),
    "unravel_index": lambda: torch.unravel_index(counts, (4, 4)),
    "to_sparse": x.to_sparse,
    "ctc_loss": lambda: F.ctc_loss(x.view(N, 1, N), letters, *lengths),
    "gaussian_nll_loss": lambda: F.gaussian_nll_loss(x, x, x),
    "where": lambda: torch.where(mask, x, square),
    "masked_fill": lambda: x.masked_fill(mask, 0.0),
    "cat": lambda: torch.cat([x, x]),
    "stack": lambda: torch.stack([x, x]),
    "topk": lambda: x.topk(2),
    "gather": lambda: row.gather(0, counts),
    "dot": lambda: row.dot(row),
    "flip": lambda: x.flip(0),
    "repeat": lambda: x.repeat(2, 1),
    "pad": lambda: F.pad(x, (1, 1)),
    **{n: lambda n=n: getattr(x, n)(0) for n in "softmax log_softmax cumsum clamp clip".split()},
    **{n: lambda n=n: getattr(x, n)(x) for n in "add sub mul div pow matmul mm".split()},
    **{n: lambda n=n: getattr(x, n)(x) for n in "inner kron greater less arctan2 xlogy".split()},
    **{n: lambda n=n: getattr(x, n)(1) for n in "roll tile cummax logcumsumexp kthvalue".split()},
    **{n: getattr(x, n) for n in "byte diff aminmax count_nonzero median msort bernoulli".split()},
    "masked_scatter": lambda: x.masked_scatter(mask, square),
    "scatter_reduce": lambda: row.scatter_reduce(0, counts, row, "sum"),
    **{
        name: lambda name=name: (getattr(linalg, name, None) or getattr(torch, name))(square)
        for name in """nonzero argwhere unique unique_consecutive cholesky inv inverse eig eigvals
            eigh eigvalsh pinv pinverse matrix_rank svdvals cond lu_factor ldl_factor ldl_factor_ex
            matrix_exp svd_lowrank pca_lowrank corrcoef cov neg abs sqrt rsqrt square exp log relu
            sigmoid tanh round sum mean max min argmax argmin any all norm std var clone sort
            argsort""".split()
    },
}


def blocks(call):
    """Whether a delay that was queued before the call is over when the call returns."""
    call()
    torch.cuda.synchronize()
    torch.cuda._sleep(200_000_000)
    (delay := torch.cuda.Event()).record()
    call()
    return delay.query()


print(json.dumps({name: blocks(call) for name, call in CALLS.items()}))
