from collections import defaultdict

_callbacks = defaultdict(list)


def __getattr__(name):
    if not name.startswith("register_callback_for_"):
        raise AttributeError(name)
    return _callbacks[name.removeprefix("register_callback_for_")].append


def fire(name, *handles):
    for callback in _callbacks[name]:
        callback(*handles)
