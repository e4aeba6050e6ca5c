"""The GPU companion. Only modules that run inside the user's program import torch."""
