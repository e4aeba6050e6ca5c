class Linear:
    def __init__(self, *shape):
        pass

    def cuda(self):
        return self

    def __call__(self, x):
        return x.sum()


class Parameter:
    pass
