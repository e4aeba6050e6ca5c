"""The facts that span files: what a name leads to, what a function may do, and who calls it."""
